import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { StartError } from '../../machinery/errors/start-error.ts';
import { encodeBackup, readBackup } from './backup-file.ts';

const OBJECTS = [
  { collection: 'services/specs', key: 'ns/é\n', revision: 2 ** 45, expiresAt: 4e12, content: Buffer.from('{\n}') },
  { collection: 'secrets', key: 'ns/a', revision: 3, expiresAt: 0, content: Buffer.from([0, 255]) },
];
const FILE = await buffer(
  encodeBackup({ revision: 2 ** 45, count: 2, release: '1.28 after 7\n' }, Readable.from([OBJECTS])),
);

async function read(...chunks) {
  const objects = [];
  const summary = await readBackup(Readable.from(chunks), 'the file', (page) => void objects.push(...page));
  return { ...summary, objects };
}

test('a file reads the same wherever its chunks end', async () => {
  for (let at = 0; at <= FILE.length; at++)
    expect(await read(FILE.subarray(0, at), FILE.subarray(at))).toEqual({
      revision: 2 ** 45,
      count: 2,
      release: '1.28 after 7\n',
      objects: OBJECTS,
    });
});

test('every cut, every changed bit and any addition is refused', async () => {
  await expect(read(FILE, Buffer.from([0]))).rejects.toThrow('something follows its end');
  for (let at = 0; at < FILE.length; at++) {
    await expect(read(FILE.subarray(0, at))).rejects.toThrow(StartError);
    for (let bit = 1; bit < 256; bit *= 2)
      await expect(read(Buffer.from(FILE).fill(FILE[at] ^ bit, at, at + 1))).rejects.toThrow(StartError);
  }
});

test('an object whose name has no line break is refused, though its content has one', () =>
  expect(
    read(Buffer.from(FILE.toString('latin1').replace(/specs\nns...\n/, 'specs/ns/abc'), 'latin1')),
  ).rejects.toThrow('an object has no collection'));
