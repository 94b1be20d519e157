// --admission-control-config-file. Import this on demand: it loads YAML.
import { dirname, isAbsolute, resolve } from 'node:path';
import type { Plugin } from '../../admission/plugin.ts';
import { readSettings } from '../../admission/settings.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { isObject, type Json } from '../../machinery/json/value.ts';
import type { Identities } from '../../webhooks/identity.ts';
import type { Options } from '../options.ts';
import type { Source } from '../read-source.ts';
import { readYamlSource, type Warn, warnOf } from '../read-source.ts';
import { readIdentities } from './kubeconfig.ts';
import { parseConfiguration } from './parse.ts';

interface Entry {
  readonly name?: string;
  readonly path?: string;
  readonly configuration?: Json;
}

/** kube-apiserver refuses an unknown field or a repeated key only in the settings of these. */
const STRICT = ['PodSecurity', 'ResourceQuota'];

function readEntries(text: string): Entry[] {
  const value = parseConfiguration(text);
  // In the oldest form, the whole file is the settings of a plugin.
  const isUnversioned = isObject(value) && !(value.apiVersion && value.kind);
  if (isUnversioned && ('podNodeSelectorPluginConfig' in value || 'imagePolicy' in value))
    return [{ name: 'PodNodeSelector', configuration: value }];
  const { plugins = [] } = readSettings<{ plugins?: Entry[] }>(value, {
    kinds: {
      'apiserver.config.k8s.io/v1': 'AdmissionConfiguration',
      'apiserver.k8s.io/v1alpha1': 'AdmissionConfiguration',
    },
    fields: { plugins: [{ name: 'text', path: 'text', configuration: 'any' }] },
  });
  return plugins;
}

function identitiesIn(settings: Json, warn: Warn): Identities {
  const { kubeConfigFile = '' } = readSettings<{ kubeConfigFile?: string }>(settings, {
    kinds: {
      'apiserver.config.k8s.io/v1': 'WebhookAdmissionConfiguration',
      'apiserver.config.k8s.io/v1alpha1': 'WebhookAdmission',
    },
    fields: { kubeConfigFile: 'text' },
    warn,
  });
  if (!isAbsolute(kubeConfigFile)) throw new Error('kubeConfigFile: must be an absolute path');
  return readIdentities(kubeConfigFile);
}

/** A path is relative to the file that has it. Settings that are given in place win over it. */
function configure(plugin: Plugin, { path, configuration }: Entry, source: Source, warn: Warn): Plugin {
  const { name, configured, withIdentities } = plugin;
  if (configuration === undefined && !path) return plugin;
  const lenient = STRICT.includes(name) ? undefined : warn;
  function withSettings(settings: Json): Plugin {
    if (withIdentities) return withIdentities(identitiesIn(settings, warn));
    if (!configured) warn(`${name} takes no configuration`);
    return configured?.(settings, lenient) ?? plugin;
  }
  if (configuration !== undefined) return withSettings(configuration);
  const file = resolve('path' in source ? dirname(source.path) : '', path ?? '');
  return readYamlSource({ path: file }, `the settings of ${name}`, (text) =>
    text === '' && name === 'PodSecurity' ? plugin : withSettings(parseConfiguration(text, lenient)),
  );
}

/** `plugins`, with those that are `running` and that `source` has settings for replaced. */
export function withConfiguration(
  plugins: readonly Plugin[],
  source: Source,
  running: readonly string[],
  log: Options['log'],
): Plugin[] {
  const what = 'the admission configuration';
  const byName = new Map(plugins.map((plugin) => [plugin.name, plugin]));
  const seen = new Set<string>();
  readYamlSource(source, what, (text) => {
    for (const [index, entry] of readEntries(text).entries()) {
      const { name = '' } = entry;
      const warn: Warn = (problem) => warnOf(log, what)(`plugins[${index}]: ${problem}`);
      const plugin = running.includes(name) ? byName.get(name) : undefined;
      try {
        if (!plugin) log.error('An admission plugin is configured but not enabled', { plugin: name });
        else if (seen.has(name)) warn(`only the first entry for ${name} counts`);
        else byName.set(name, configure(plugin, entry, source, warn));
      } catch (error) {
        throw new Error(`plugins[${index}]: ${messageOf(error)}`);
      }
      seen.add(name);
    }
  });
  return [...byName.values()];
}
