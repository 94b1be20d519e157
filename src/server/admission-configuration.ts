// --admission-control-config-file. Import this on demand: it loads YAML.
import { dirname, resolve } from 'node:path';
import type { Plugin } from '../admission/plugin.ts';
import { readSettings } from '../admission/settings.ts';
import { messageOf, quote } from '../machinery/errors/status-error.ts';
import type { Json } from '../machinery/json/value.ts';
import { decodeYaml } from '../machinery/yaml/decode.ts';
import type { Options, Source } from './options.ts';
import { readSource } from './read-source.ts';

interface Entry {
  readonly name: string;
  readonly path?: string;
  readonly configuration?: Json;
}

function parse(text: string): Json {
  const { value, duplicates } = decodeYaml(Buffer.from(text));
  if (duplicates.length > 0) throw new Error(duplicates.join(', '));
  return value;
}

const readEntries = (text: string): Entry[] =>
  readSettings<{ plugins?: Entry[] }>(parse(text), {
    kinds: {
      'apiserver.config.k8s.io/v1': 'AdmissionConfiguration',
      'apiserver.k8s.io/v1alpha1': 'AdmissionConfiguration',
    },
    fields: { plugins: [{ name: 'text', path: 'text', configuration: 'any' }] },
    validate({ plugins }, check) {
      const names = new Set<string>();
      check
        .at('plugins')
        .each(plugins, ({ name }, at) => at.at('name').present(name) && at.at('name').unique(name, names));
    },
  }).plugins ?? [];

/** A path is relative to the file that has it. Settings that are given in place win over it. */
function configure(plugin: Plugin | undefined, { name, path, configuration }: Entry, source: Source): Plugin {
  if (!plugin) throw new Error(`keelson does not have the admission plugin ${quote(name)}`);
  const { configured } = plugin;
  if (configuration === undefined && !path) return plugin;
  if (!configured) throw new Error(`keelson takes no configuration for ${name}`);
  if (configuration !== undefined) return configured(configuration);
  const file = resolve('path' in source ? dirname(source.path) : '', path ?? '');
  return readSource({ path: file }, `the settings of ${name}`, (text) => configured(parse(text)));
}

/** `plugins`, with those that `source` has settings for replaced. */
export function withConfiguration(
  plugins: readonly Plugin[],
  source: Source,
  running: readonly string[],
  log: Options['log'],
): Plugin[] {
  const byName = new Map(plugins.map((plugin) => [plugin.name, plugin]));
  readSource(source, 'the admission configuration', (text) => {
    for (const [index, entry] of readEntries(text).entries()) {
      try {
        byName.set(entry.name, configure(byName.get(entry.name), entry, source));
      } catch (error) {
        throw new Error(`plugins[${index}]: ${messageOf(error)}`);
      }
      if (!running.includes(entry.name))
        log.error('An admission plugin is configured but not enabled', { plugin: entry.name });
    }
  });
  return [...byName.values()];
}
