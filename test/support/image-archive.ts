import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LIBRARIES } from '../../tools/image/programs.ts';

/** Writes an image of one layer, as `docker save` would. `fill` is given its empty root folder. */
export function writeImageArchive(archive, names, command, fill) {
  const folder = mkdtempSync(`${archive}-`);
  const [root, layer] = [join(folder, 'root'), join(folder, 'layer.tar')];
  mkdirSync(root);
  fill(root);
  execFileSync('tar', ['-cf', layer, '-C', root, '.']);

  const files = {
    'config.json': {
      os: 'linux',
      architecture: process.arch === 'x64' ? 'amd64' : process.arch,
      config: { Entrypoint: command, Env: ['PATH=/bin', `LD_LIBRARY_PATH=${LIBRARIES}`] },
      rootfs: {
        type: 'layers',
        diff_ids: [`sha256:${createHash('sha256').update(readFileSync(layer)).digest('hex')}`],
      },
    },
    'manifest.json': [{ Config: 'config.json', RepoTags: names, Layers: ['layer.tar'] }],
  };
  for (const [file, content] of Object.entries(files)) writeFileSync(join(folder, file), JSON.stringify(content));
  execFileSync('tar', ['-cf', archive, '-C', folder, 'layer.tar', ...Object.keys(files)]);
  rmSync(folder, { recursive: true });
}
