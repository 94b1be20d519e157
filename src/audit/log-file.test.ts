import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../test/support/server.ts';
import { LogFile } from './log-file.ts';

test('a full log is rotated, and only its own old backups are removed', async () => {
  const folder = scratchFolder();
  const others = ['audit-notes.log', 'other-2001-01-01T00-00-00.000.log'];
  for (const name of [...others, 'audit-2001-01-01T00-00-00.000.log']) writeFileSync(join(folder, name), '');
  const path = join(folder, 'audit.log');
  const file = new LogFile(path, { maxBytes: 8, maxBackups: 2, maxAgeMs: 86_400_000, compress: true }, console);
  for (const event of ['first', 'second', 'third', 'fourth']) await file.write([event]);
  await file.close();

  const names = readdirSync(folder).sort();
  const backups = names.filter((name) => name.endsWith('.gz'));
  expect(backups.map((name) => String(gunzipSync(readFileSync(join(folder, name)))))).toEqual(['second\n', 'third\n']);
  expect(names.filter((name) => !backups.includes(name))).toEqual([...others, 'audit.log'].sort());
  expect(readFileSync(path, 'utf8')).toBe('fourth\n');
  expect(statSync(path).mode & 0o777).toBe(0o600);
});
