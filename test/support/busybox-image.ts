import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Writes `image.tar` in the folder, as `docker save` would. It sleeps by default, and so also serves as a pod's sandbox. */
export function buildBusyboxImage(folder, name) {
  const [root, image] = [join(folder, 'root'), join(folder, 'image')];
  for (const path of [join(root, 'bin'), join(root, 'tmp'), image]) mkdirSync(path, { recursive: true });
  const busybox = execFileSync('sh', ['-c', 'command -v busybox'], { encoding: 'utf8' }).trim();
  copyFileSync(busybox, join(root, 'bin/busybox'));
  for (const applet of ['sh', 'sleep', 'cat', 'tar', 'test', 'httpd', 'stty'])
    symlinkSync('busybox', join(root, 'bin', applet));
  execFileSync('tar', ['-cf', join(image, 'layer.tar'), '-C', root, '.']);

  const digest = createHash('sha256')
    .update(readFileSync(join(image, 'layer.tar')))
    .digest('hex');
  const files = {
    'config.json': {
      os: 'linux',
      architecture: process.arch === 'x64' ? 'amd64' : process.arch,
      config: { Cmd: ['/bin/sleep', '3600'], Env: ['PATH=/bin'] },
      rootfs: { type: 'layers', diff_ids: [`sha256:${digest}`] },
    },
    'manifest.json': [{ Config: 'config.json', RepoTags: [name], Layers: ['layer.tar'] }],
  };
  for (const [file, content] of Object.entries(files)) writeFileSync(join(image, file), JSON.stringify(content));
  execFileSync('tar', ['-cf', join(folder, 'image.tar'), '-C', image, 'layer.tar', ...Object.keys(files)]);
}
