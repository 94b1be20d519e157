// `keelson inspect`: the objects in a data folder or a backup, with no need for a server.

import { once } from 'node:events';
import { createReadStream, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { StartError } from '../machinery/errors/start-error.ts';
import { quote } from '../machinery/errors/status-error.ts';
import { textLogger } from '../observability/log.ts';
import { readBackup } from '../storage/backup/backup-file.ts';
import { backupOf } from '../storage/backup/take-backup.ts';
import type { StoredObject } from '../storage/embedded/fill-folder.ts';
import { requireData } from '../storage/embedded/folder.ts';
import { isEncrypted } from '../storage/transformer.ts';

const nameOf = ({ collection, key }: StoredObject): string => `${collection}/${key}`;

function lineFor(object: StoredObject): string {
  const name = nameOf(object);
  // The names of roles can hold any character.
  const shown = /^[!-~]+$/.test(name) ? name : quote(name);
  return `${shown}\t${object.revision}\t${object.content.length}${isEncrypted(object.content) ? '\tencrypted' : ''}\n`;
}

function bytesOf(path: string): AsyncIterable<Buffer> {
  if (!statSync(path).isDirectory()) return createReadStream(path);
  // The folder of `keelson up`.
  const folder = existsSync(join(path, 'pki')) ? join(path, 'data') : path;
  requireData(folder);
  return backupOf(
    folder,
    textLogger((line) => process.stderr.write(line)),
  );
}

export async function inspect(args: readonly string[]): Promise<void> {
  const [path, wanted = '', ...rest] = args;
  if (!path || rest.length > 0 || args.some((each) => each.startsWith('-')))
    throw new StartError('keelson inspect takes a data folder or a backup, and then at most one name');
  const prefix = wanted && `${wanted.replace(/\/$/, '')}/`;
  const lines: string[] = [];
  let found: StoredObject | undefined;
  // Nothing is shown before the checksum has been read.
  await readBackup(bytesOf(path), path, (page) => {
    for (const object of page)
      if (nameOf(object) === wanted) found = object;
      else if (nameOf(object).startsWith(prefix)) lines.push(lineFor(object));
  });
  if (found && isEncrypted(found.content))
    throw new StartError(`${quote(wanted)} is encrypted, so only a server can read it`);
  if (!found && lines.length === 0 && wanted)
    throw new StartError(`${path} holds nothing at ${quote(wanted)}. Leave the name out to list everything`);
  const text = found ? `${found.content}\n` : lines.sort().join('');
  if (!process.stdout.write(text)) await once(process.stdout, 'drain').catch(() => {});
}
