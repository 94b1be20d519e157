// `npm run image -- NAME:TAG` builds the image into buildah's storage. docs/image.md describes it.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../src/machinery/errors/status-error.ts';
import { pathOf } from './programs.ts';
import { writeRoot } from './root.ts';
import { releaseOfImage } from './tag.ts';

function buildImage([name, ...others]: string[]): void {
  if (name === undefined || others.length > 0) throw new Error('usage: npm run image -- NAME:TAG');
  const release = releaseOfImage(name);
  const buildah = pathOf('buildah');
  const root = mkdtempSync(join(tmpdir(), 'keelson-image-'));
  try {
    writeRoot(root);
    const file = join(import.meta.dirname, 'Containerfile');
    // With chroot, buildah needs no container runtime, and so also works inside a container.
    const flags = ['--isolation=chroot', `--file=${file}`, `--build-arg=RELEASE=${release}`, `--tag=${name}`];
    execFileSync(buildah, ['build', ...flags, root], { stdio: 'inherit' });
  } finally {
    rmSync(root, { recursive: true });
  }
}

try {
  buildImage(process.argv.slice(2));
} catch (error) {
  process.stderr.write(`image: ${messageOf(error)}\n`);
  process.exitCode = 1;
}
