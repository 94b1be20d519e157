import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { StartError } from '../../machinery/errors/start-error.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { yamlText } from '../../machinery/yaml/text.ts';
import type { Manifest } from './manifest.ts';
import { kustomizationError, parseManifests } from './parse.ts';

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

/** The objects in files, and in folders at any depth. A file that is named twice is read once. */
export async function readManifests(paths: readonly (string | URL)[]): Promise<Manifest[]> {
  const byFile = new Map<string, Manifest[]>();
  for (const path of paths.map((each) => (typeof each === 'string' ? each : fileURLToPath(each)))) {
    const files = await filesIn(path).catch(cannotRead(path));
    if (files.length === 0) throw new StartError(`${path} has no .yaml, .yml or .json file`);
    for (const file of files) {
      const text = await readFile(file).then(yamlText).catch(cannotRead(file));
      byFile.set(await realpath(file).catch(() => file), parseManifests(file, text));
    }
  }
  return [...byFile.values()].flat();
}
