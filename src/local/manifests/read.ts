import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { StartError } from '../../machinery/errors/start-error.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { yamlText } from '../../machinery/yaml/text.ts';
import { kustomize } from './kustomize.ts';
import type { Manifest } from './manifest.ts';
import { kustomizationError, manifestsIn, parseManifests } from './parse.ts';

const STDIN = 'standard input';
const EXTENSION = /\.(?:ya?ml|json)$/i;
/** Hidden files, and the settings of kustomize's transformers, which are not objects. */
const IGNORED = /^(?:\.|kustomizeconfig\.ya?ml$)/;
const KUSTOMIZATION = /^(?:kustomization\.ya?ml|Kustomization)$/;

/** `above` are the real paths of the folders on the way here, so that a loop of links ends. */
async function filesIn(path: string, above: readonly string[] = []): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return above.length === 0 || EXTENSION.test(path) ? [path] : [];
  const real = await realpath(path);
  if (above.includes(real)) return [];
  const names = (await readdir(path)).filter((name) => !IGNORED.test(name)).sort();
  const kustomization = names.find((name) => KUSTOMIZATION.test(name));
  if (kustomization) throw kustomizationError(join(path, kustomization));
  return (await Promise.all(names.map((name) => filesIn(join(path, name), [...above, real])))).flat();
}

const cannotRead =
  (path: string) =>
  (error: unknown): never => {
    throw error instanceof StartError ? error : new StartError(`cannot read ${path}: ${messageOf(error)}`);
  };

/** The kustomization that a path stands for. For kubebuilder's `config`, that is `config/default`. */
async function kustomizationAt(path: string): Promise<string | undefined> {
  if (KUSTOMIZATION.test(basename(path))) return dirname(path);
  for (const folder of [path, join(path, 'default')])
    if ((await readdir(folder).catch(() => [])).some((name) => KUSTOMIZATION.test(name))) return folder;
  return undefined;
}

/** By where they are from, so that a file that is named twice counts once. */
async function readPath(path: string): Promise<[source: string, manifests: Manifest[]][]> {
  if (path === '-')
    return [[path, parseManifests(STDIN, await buffer(process.stdin).then(yamlText).catch(cannotRead(STDIN)))]];
  const folder = await kustomizationAt(path);
  if (folder) return [[await realpath(folder), parseManifests(`what ${folder} builds`, await kustomize(folder))]];

  const files = await filesIn(path).catch(cannotRead(path));
  if (files.length === 0) throw new StartError(`${path} has no .yaml, .yml or .json file`);
  const read: [string, Manifest[]][] = [];
  for (const file of files) {
    const text = await readFile(file).then(yamlText).catch(cannotRead(file));
    read.push([await realpath(file).catch(() => file), parseManifests(file, text)]);
  }
  return read;
}

/** A source is a file, a folder, a kustomization, `-` for standard input, a text of several lines, or an object. */
export async function readManifests(sources: readonly (string | object)[]): Promise<Manifest[]> {
  const bySource = new Map<unknown, Manifest[]>();
  for (const [index, source] of [...new Set(sources)].entries()) {
    const origin = `manifest ${index + 1}`;
    if (typeof source === 'string' && source.includes('\n')) bySource.set(source, parseManifests(origin, source));
    else if (typeof source === 'string' || source instanceof URL)
      for (const [from, manifests] of await readPath(typeof source === 'string' ? source : fileURLToPath(source)))
        bySource.set(from, manifests);
    else bySource.set(source, manifestsIn(JSON.parse(JSON.stringify(source) ?? '0'), origin));
  }
  return [...bySource.values()].flat();
}
