// --admission-control-config-file. Import this on demand: it loads YAML.
import { dirname, isAbsolute, resolve } from 'node:path';
import { imagePolicyWebhookWith } from '../../admission/optional/image-policy-webhook.ts';
import type { Plugin } from '../../admission/plugin.ts';
import { readSettings } from '../../admission/settings.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { isObject, type Json } from '../../machinery/json/value.ts';
import type { Outbound } from '../../net/outbound.ts';
import type { Features } from '../../releases/features.ts';
import type { Options } from '../options.ts';
import type { Source } from '../read-source.ts';
import { readYamlSource, type Warn, warnOf } from '../read-source.ts';
import { imagePolicyIn } from './image-policy-config.ts';
import { readIdentities } from './kubeconfig.ts';
import { parseConfiguration } from './parse.ts';

interface Entry {
  readonly name?: string;
  readonly path?: string;
  readonly configuration?: Json;
}

/** kube-apiserver refuses an unknown field or a repeated key only in the settings of these. */
const STRICT = ['PodSecurity', 'ResourceQuota'];

function readEntries(text: string, running: readonly string[]): Entry[] {
  const value = parseConfiguration(text);
  // In the oldest form, the whole file is the settings of these two plugins.
  const isUnversioned = isObject(value) && !(value.apiVersion && value.kind);
  if (isUnversioned && ('podNodeSelectorPluginConfig' in value || 'imagePolicy' in value))
    return ['ImagePolicyWebhook', 'PodNodeSelector']
      .filter((name) => running.includes(name))
      .map((name) => ({ name, configuration: value }));
  const { plugins = [] } = readSettings<{ plugins?: Entry[] }>(value, {
    kinds: {
      'apiserver.config.k8s.io/v1': 'AdmissionConfiguration',
      'apiserver.k8s.io/v1alpha1': 'AdmissionConfiguration',
    },
    fields: { plugins: [{ name: 'text', path: 'text', configuration: 'any' }] },
  });
  return plugins;
}

export interface Around {
  readonly log: Options['log'];
  readonly features: Features;
  readonly outbound: Outbound;
  /** Gets the folder of each plugin that has a `staticManifestsDir`. */
  readonly folders: Map<string, string>;
}

interface HookSettings {
  readonly kubeConfigFile?: string;
  readonly staticManifestsDir?: string;
}

function noteFolder(plugin: string, { staticManifestsDir }: HookSettings, { features, folders }: Around): void {
  if (!staticManifestsDir) return;
  if (!features.has('ManifestBasedAdmissionControlConfig'))
    throw new Error('staticManifestsDir: requires the ManifestBasedAdmissionControlConfig feature gate to be enabled');
  if (!isAbsolute(staticManifestsDir)) throw new Error('staticManifestsDir: must be an absolute path');
  folders.set(plugin, staticManifestsDir);
}

function configureWebhooks(plugin: Plugin, given: Json, warn: Warn, around: Around): Plugin {
  const isStrict = around.features.has('StrictHookSettings');
  const settings = readSettings<HookSettings>(given, {
    kinds: {
      'apiserver.config.k8s.io/v1': 'WebhookAdmissionConfiguration',
      ...(!isStrict && { 'apiserver.config.k8s.io/v1alpha1': 'WebhookAdmission' }),
    },
    fields: { kubeConfigFile: 'text', staticManifestsDir: 'text' },
    warn: isStrict ? undefined : warn,
  });
  noteFolder(plugin.name, settings, around);
  const { kubeConfigFile = '' } = settings;
  if (isStrict && !kubeConfigFile) return plugin;
  if (!isAbsolute(kubeConfigFile)) throw new Error('kubeConfigFile: must be an absolute path');
  return plugin.withIdentities?.(readIdentities(kubeConfigFile)) ?? plugin;
}

function configurePolicies(plugin: Plugin, given: Json, around: Around): Plugin {
  const settings = readSettings<Pick<HookSettings, 'staticManifestsDir'>>(given, {
    kinds: { 'apiserver.config.k8s.io/v1': `${plugin.name}Configuration` },
    fields: { staticManifestsDir: 'text' },
  });
  noteFolder(plugin.name, settings, around);
  return plugin;
}

/** A path is relative to the file that has it. Settings that are given in place win over it. */
function configure(plugin: Plugin, { path, configuration }: Entry, source: Source, warn: Warn, around: Around): Plugin {
  const { name, configured, withIdentities } = plugin;
  if (configuration === undefined && !path) return plugin;
  const lenient = STRICT.includes(name) ? undefined : warn;
  function withSettings(settings: Json): Plugin {
    if (withIdentities) return configureWebhooks(plugin, settings, warn, around);
    if (name === 'ImagePolicyWebhook')
      return imagePolicyWebhookWith({ ...imagePolicyIn(settings, warn), outbound: around.outbound });
    const namesFolder = isObject(settings) && settings.staticManifestsDir !== undefined;
    if (name.endsWith('AdmissionPolicy') && (namesFolder || around.features.has('StrictHookSettings')))
      return configurePolicies(plugin, settings, around);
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
  around: Around,
): Plugin[] {
  const { log } = around;
  const what = 'the admission configuration';
  const byName = new Map(plugins.map((plugin) => [plugin.name, plugin]));
  const seen = new Set<string>();
  readYamlSource(source, what, (text) => {
    for (const [index, entry] of readEntries(text, running).entries()) {
      const { name = '' } = entry;
      const warn: Warn = (problem) => warnOf(log, what)(`plugins[${index}]: ${problem}`);
      const plugin = running.includes(name) ? byName.get(name) : undefined;
      try {
        if (!plugin) log.error('An admission plugin is configured but not enabled', { plugin: name });
        else if (seen.has(name)) warn(`only the first entry for ${name} counts`);
        else byName.set(name, configure(plugin, entry, source, warn, around));
      } catch (error) {
        throw new Error(`plugins[${index}]: ${messageOf(error)}`);
      }
      seen.add(name);
    }
  });
  return [...byName.values()];
}
