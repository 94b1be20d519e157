// Copies programs of this machine into an image's root folder, with the shared libraries that they load.
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The image must name it in LD_LIBRARY_PATH. */
export const LIBRARIES = '/usr/local/lib';

export const pathOf = (program: string): string =>
  execFileSync('sh', ['-c', 'command -v "$0" || { echo "$0 is not on the PATH" >&2; exit 1; }', program], {
    encoding: 'utf8',
  }).trim();

function copy(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  copyFileSync(from, to);
  chmodSync(to, 0o755);
}

export function addLibrariesOf(root: string, file: string): void {
  // ldd fails on a static program, which has none.
  const { stdout, error } = spawnSync('ldd', [file], { encoding: 'utf8' });
  if (error) throw error;
  // The loader has no name but its path, which is written into each program.
  for (const [, name, path = ''] of stdout.matchAll(/^\s*(?:(\S+) => )?(\/.*) \(0x/gm))
    copy(path, name && !name.startsWith('/') ? join(root, LIBRARIES, name) : join(root, name ?? path));
}

export function addProgram(root: string, file: string, place: string): void {
  copy(file, join(root, place));
  addLibrariesOf(root, file);
}
