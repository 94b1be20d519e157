import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { scratchFolder } from '../../test/support/server.ts';
import { kubeconfigOf } from '../local/local-cluster.ts';
import { lastPort, writeKubeconfig } from './kubeconfig-file.ts';

const at = (port) => kubeconfigOf(port, 'ca', { token: 'secret' });

test("its own file is replaced, and so is an earlier release's", async () => {
  const path = join(scratchFolder(), 'kubeconfig');
  writeFileSync(path, at(1).replace(/ +namespace: .*\n/, ''));
  for (const port of [2, 3]) expect([await writeKubeconfig(path, at(port)), lastPort(path)]).toEqual([path, port]);
});

test('an edited one stays, and is named only while it leads to the server', async () => {
  const path = join(scratchFolder(), 'kubeconfig');
  await writeKubeconfig(path, at(1));
  const edited = readFileSync(path, 'utf8').replace('"default"', 'shop');
  writeFileSync(path, edited);
  using errors = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  expect([await writeKubeconfig(path, at(1)), await writeKubeconfig(path, at(2))]).toEqual([path, `${path}.fresh`]);
  expect([readFileSync(path, 'utf8'), lastPort(`${path}.fresh`)]).toEqual([edited, 2]);
  expect(errors.mock.calls).toEqual([[expect.stringContaining('no longer leads to this server')]]);
});
