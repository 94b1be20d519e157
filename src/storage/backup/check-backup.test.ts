import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { encodeBackup } from './backup-file.ts';
import { checkBackup } from './check-backup.ts';

const secret = { collection: 'secrets', key: 'ns/a', revision: 3, expiresAt: 0, content: Buffer.from('{}') };

const check = (revision, ...objects) =>
  checkBackup(encodeBackup({ revision, count: objects.length, release: '' }, Readable.from([objects])), 'it', () => {});

test('objects of one key in two collections pass', () =>
  expect(check(4, secret, { ...secret, collection: 'pods', revision: 4 })).resolves.toEqual({ revision: 4, count: 2 }));

test.each([
  ['"secrets/ns/a" is there twice', 3, [secret, secret]],
  ['"secrets/ns/a" is incomplete', 3, [{ ...secret, content: Buffer.alloc(0) }]],
  ['an object is newer than the backup', 2, [secret]],
  ['its revision is impossibly high', 2 ** 48 - 1, [secret]],
])('a file with the right checksum is refused if %s', (why, revision, objects) =>
  expect(check(revision, ...objects)).rejects.toThrow(`it is damaged: ${why}`),
);
