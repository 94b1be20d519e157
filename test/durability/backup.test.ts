import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { silentLogger } from '../../src/observability/log.ts';
import { restoreBackup } from '../../src/storage/backup/restore-backup.ts';
import { takeBackup } from '../../src/storage/backup/take-backup.ts';
import { connectTo } from '../../src/storage/embedded/folder-socket.ts';
import { KEELSON, run, up } from '../support/command.ts';
import { serverOn } from '../support/etcd.ts';
import { scratchFolder } from '../support/server.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const map = (name, value = 'one') => ({ metadata: { name }, data: { value } });
const revisionOf = ({ metadata }) => Number(metadata.resourceVersion);
const newPath = (name = 'new') => join(scratchFolder(), name);
const quietly = { checking() {}, restoring() {} };
const backUp = (dataDir, file) => takeBackup(dataDir, file, silentLogger, () => {});

async function restored(file) {
  const dataDir = newPath();
  await restoreBackup(file, dataDir, quietly);
  return serverOn({ dataDir });
}

function expectRefusal({ status, stdout, stderr }, why) {
  expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
  expect(stderr.split('\n').filter((line) => !line.startsWith('Checking'))).toEqual([expect.stringContaining(why), '']);
}

describe('the commands', () => {
  test('a backup of a running server restores, and both report their progress', async () => {
    const [dir, other, file] = [scratchFolder(), newPath(), newPath()];
    const made = await (await up(dir)).must.post(MAPS, map('kept'));
    const taken = run('backup', '--dir', dir, file);
    expect(taken.stdout).toMatch(/^Backed up \d+ objects, as of revision \d+, to /);
    expect(taken.stderr).toMatch(/^Backing up: (\d+) of \1 objects\n$/);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(run('restore', file, '--dir', other).stderr).toMatch(/^Checking: .*\nRestoring: (\d+) of \1 objects\n$/);
    expect(await (await serverOn({ dataDir: join(other, 'data') })).must.get(`${MAPS}/kept`)).toEqual(made);
  });

  test('inspect lists and prints what a folder or a backup holds', async () => {
    const [dir, file] = [scratchFolder(), newPath()];
    const api = await up(dir);
    const made = await api.must.post(MAPS, map('kept'));
    run('backup', '--dir', dir, file);
    await api.stop();
    for (const path of [dir, join(dir, 'data'), file]) {
      expect(run('inspect', path, 'configmaps/default').stdout).toMatch(/^configmaps\/default\/kept\t\d+\t\d+$/m);
      expect(JSON.parse(run('inspect', path, 'configmaps/default/kept').stdout)).toEqual(made);
    }
    expect(run('inspect', file).stdout).toContain('\nnamespaces/default\t');
    expectRefusal(run('inspect', file, 'configmap'), 'holds nothing at "configmap"');
    writeFileSync(file, readFileSync(file).subarray(0, -1));
    expectRefusal(run('inspect', file), 'it ends too soon');
  });

  test.skipIf(process.platform === 'win32')('a backup that is killed leaves no part of itself', async () => {
    const [dir, target] = [scratchFolder(), scratchFolder()];
    const { pid } = await up(dir);
    // The command then waits for the server, with its draft open.
    process.kill(pid, 'SIGSTOP');
    try {
      const command = spawn(process.execPath, [KEELSON, 'backup', '--dir', dir, join(target, 'a')], {
        stdio: 'ignore',
      });
      await expect.poll(() => readdirSync(target), { timeout: 20_000 }).toEqual([expect.stringMatching(/partial$/)]);
      command.kill('SIGKILL');
      await expect.poll(() => readdirSync(target), { timeout: 20_000 }).toEqual([]);
    } finally {
      process.kill(pid, 'SIGCONT');
    }
  });

  test.each(['SIGKILL', 'SIGTERM'])(
    'a folder is backed up after %s, and again under its next server',
    async (signal) => {
      const [dir, file] = [scratchFolder(), newPath()];
      const [api, dataDir] = [await up(dir), join(dir, 'data')];
      const made = await api.must.post(MAPS, map('kept'));
      await api.stop(signal);
      const { status } = run('backup', file, `--data-dir=${dataDir}`);
      expect(status).toBe(0);
      expect(await (await restored(file)).must.get(`${MAPS}/kept`)).toEqual(made);
      const later = await (await serverOn({ dataDir })).must.post(MAPS, map('later'));
      expect((await backUp(dataDir, file)).revision).toBeGreaterThanOrEqual(revisionOf(later));
    },
  );

  test('what cannot be done is refused in one line, and changes nothing', async () => {
    const [dataDir, file, target] = [scratchFolder(), newPath(), newPath()];
    await (await serverOn({ dataDir })).stop();
    await backUp(dataDir, file);
    const bytes = readFileSync(file);
    const fileWith = (content, path = newPath()) => writeFileSync(path, content) ?? path;

    expectRefusal(run('backup', file), 'takes one FILE');
    expectRefusal(run('backup', '--data-dir', target, file), 'is not a data folder');
    expectRefusal(run('backup', '--data-dir', dataDir, join(dataDir, 'FORMAT')), 'is inside the data folder');
    expectRefusal(run('backup', '--data-dir', dataDir, scratchFolder()), 'is not a plain file');
    expectRefusal(run('restore', file, '--data-dir', dataDir), 'already holds data');
    for (const [source, why] of [
      [newPath(), 'no such file'],
      [fileWith('apiVersion: v1\n'), 'is not a backup of keelson'],
      [fileWith('keelson backup 2\n'), 'from a newer keelson'],
      [fileWith(bytes.subarray(0, -1)), 'it ends too soon'],
      [fileWith(Buffer.from(bytes).fill(0, 100, 101)), 'does not match its checksum'],
    ])
      expectRefusal(run('restore', source, '--data-dir', target), why);
    expect(existsSync(target)).toBe(false);
    expect(readFileSync(file).equals(bytes)).toBe(true);
  });
});

test('a backup under load is the cluster as it was at one revision', async () => {
  const [dataDir, file] = [scratchFolder(), newPath()];
  // Compaction deletes records while the backup reads them.
  const api = await serverOn({ dataDir, compactionIntervalMs: 20 });
  const history = [];
  let isBusy = true;
  const writers = Array.from({ length: 8 }, async (_, writer) => {
    for (let turn = 0; isBusy; turn++) {
      const name = `w${writer}-${turn}`;
      history.push(await api.must.post(MAPS, map(name)));
      history.push(await api.must.put(`${MAPS}/${name}`, map(name, randomBytes(10_000).toString('hex'))));
    }
  });
  await vi.waitFor(() => expect(history.length).toBeGreaterThan(600), 20_000);
  const acknowledged = Math.max(...history.map(revisionOf));
  const { revision } = await backUp(dataDir, file);
  isBusy = false;
  await Promise.all(writers);

  expect(revision).toBeGreaterThanOrEqual(acknowledged);
  expect(Math.max(...history.map(revisionOf))).toBeGreaterThan(revision);
  const byName = (objects) => new Map(objects.map(({ metadata, data }) => [metadata.name, { metadata, data }]));
  const { items } = await (await restored(file)).must.get(MAPS);
  expect(byName(items)).toEqual(byName(history.filter((each) => revisionOf(each) <= revision)));
});

test('after a restore no revision is used again, and old watches end with 410', async () => {
  const [dataDir, file] = [scratchFolder(), newPath()];
  let api = await serverOn({ dataDir });
  const kept = await api.must.post(MAPS, map('kept'));
  await api.must.post(MAPS, map('gone', 'swordfish'));
  await api.must.delete(`${MAPS}/gone`);
  const seen = [(await backUp(dataDir, file)).revision];
  expect(readFileSync(file, 'latin1')).not.toContain('swordfish');

  for (const round of ['first', 'second']) {
    const lost = await api.must.put(`${MAPS}/kept`, map('kept', round));
    seen.push(revisionOf(lost));
    await api.stop();
    api = await restored(file);
    for (const revision of seen) {
      const [event] = await (await api.watch(`${MAPS}?resourceVersion=${revision}`)).take();
      expect(event).toMatchObject({ type: 'ERROR', object: { code: 410 } });
    }
    // This is how an informer lists again. It then replaces the copy that it has, whose version differs.
    const list = await api.must.get(`${MAPS}?resourceVersion=${seen.at(-1)}`);
    expect(list.items).toMatchObject([{ metadata: kept.metadata, data: kept.data }]);
    expect((await api.put(`${MAPS}/kept`, lost)).status).toBe(409);
    const watch = await api.watch(`${MAPS}?resourceVersion=${revisionOf(list)}`);
    const added = await api.must.post(MAPS, map(round));
    expect(await watch.take(1)).toEqual([{ type: 'ADDED', object: added }]);
  }
});

test('a restored folder knows which release wrote its objects', async () => {
  const [dataDir, file, target] = [scratchFolder(), newPath(), newPath()];
  await (await serverOn({ dataDir })).stop();
  writeFileSync(join(dataDir, 'RELEASE'), '1.28 after 7\n');
  await backUp(dataDir, file);
  await restoreBackup(file, target, quietly);
  expect(readFileSync(join(target, 'RELEASE'), 'utf8')).toBe('1.28 after 7\n');
});

test('a folder that a restore did not finish is not served, and the restore can be repeated', async () => {
  const [dataDir, file, target] = [scratchFolder(), newPath(), newPath()];
  const made = await (await serverOn({ dataDir })).must.post(MAPS, map('kept'));
  await backUp(dataDir, file);
  const restoring = () => {
    throw new Error('interrupted');
  };
  await expect(restoreBackup(file, target, { ...quietly, restoring })).rejects.toThrow('interrupted');
  await expect(serverOn({ dataDir: target })).rejects.toThrow('did not finish');
  await restoreBackup(file, target, quietly);
  expect(await (await serverOn({ dataDir: target })).must.get(`${MAPS}/kept`)).toEqual(made);
});

describe('the socket', () => {
  test.runIf(process.platform === 'linux')('is private in an open folder, however long its path', async () => {
    const dataDir = newPath('long'.repeat(40));
    mkdirSync(join(dataDir, 'run'), { recursive: true });
    for (const folder of [dataDir, join(dataDir, 'run')]) chmodSync(folder, 0o755);
    const api = await serverOn({ dataDir });
    expect(statSync(join(dataDir, 'run')).mode & 0o777).toBe(0o700);
    expect(readdirSync(join(dataDir, 'run'))).toEqual(['bell']);
    expect((await backUp(dataDir, newPath())).count).toBeGreaterThan(0);
    await api.stop();
    expect(readdirSync(dataDir)).not.toContain('run');
  });

  test('a reader that stalls holds up neither writes, nor other backups, nor a shutdown', async () => {
    const dataDir = scratchFolder();
    const api = await serverOn({ dataDir });
    for (let index = 0; index < 8; index++) await api.must.post(MAPS, map(`m${index}`, 'x'.repeat(900_000)));
    const stalled = await connectTo(dataDir);
    stalled.on('error', () => {}).write('backup\n');
    await once(stalled, 'readable');
    const last = await api.must.post(MAPS, map('last'));
    expect((await backUp(dataDir, newPath())).revision).toBeGreaterThanOrEqual(revisionOf(last));
    await api.stop();
    stalled.destroy();
    expect(await (await serverOn({ dataDir })).must.get(`${MAPS}/last`)).toEqual(last);
  });

  test('a backup whose server dies leaves the earlier file', async () => {
    const [dir, folder] = [scratchFolder(), scratchFolder()];
    const api = await up(dir);
    for (let index = 0; index < 8; index++) await api.must.post(MAPS, map(`m${index}`, 'x'.repeat(900_000)));
    writeFileSync(join(folder, 'backup'), 'earlier');
    const taking = takeBackup(join(dir, 'data'), join(folder, 'backup'), silentLogger, () => api.stop('SIGKILL'));
    await expect(taking).rejects.toThrow('it ends too soon');
    expect(readdirSync(folder)).toEqual(['backup']);
    expect(readFileSync(join(folder, 'backup'), 'utf8')).toBe('earlier');
  });
});
