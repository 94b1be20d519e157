// Disks that stop taking writes under a running server.
import { spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { silentLogger } from '../../src/observability/log.ts';
import { restoreBackup } from '../../src/storage/backup/restore-backup.ts';
import { takeBackup } from '../../src/storage/backup/take-backup.ts';
import { EmbeddedBackend } from '../../src/storage/embedded/embedded-backend.ts';
import { up, upUnder } from '../support/command.ts';
import { serverOn } from '../support/etcd.ts';
import { scratchFolder } from '../support/server.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
/** Without those that the server makes. */
const WRITTEN = `${MAPS}?labelSelector=written`;
const map = (name) => ({
  metadata: { name, labels: { written: '' } },
  data: { value: randomBytes(10_000).toString('hex') },
});
const byName = (objects) => new Map(objects.map(({ metadata, data }) => [metadata.name, { metadata, data }]));
const works = (program, ...args) => spawnSync(program, args).status === 0;

/** Writes from several clients, starts the fault meanwhile, and checks the server. Returns what was acknowledged. */
async function writeUntilStopped(api, cause, startFault = () => {}) {
  const watch = await api.watch(WRITTEN);
  const acknowledged = [await api.must.post(MAPS, map('first'))];
  const writers = ['a', 'b', 'c', 'd'].map(async (writer) => {
    for (let turn = 0; ; turn++) {
      const { status, body } = await api.post(MAPS, map(`${writer}${turn}`));
      if (status !== 201) return body;
      acknowledged.push(body);
    }
  });
  await startFault();
  const message = expect.stringMatching(`storage has stopped taking writes: .*${cause}`);
  for (const refusal of [...(await Promise.all(writers)), (await api.delete(`${MAPS}/first`)).body])
    expect(refusal).toMatchObject({ kind: 'Status', code: 500, reason: 'InternalError', message });

  for (const probe of ['livez', 'readyz', 'healthz']) {
    expect(await api.get(`/${probe}`)).toMatchObject({ status: 500, text: expect.stringContaining('[-]etcd failed') });
    expect((await api.get(`/${probe}/etcd`)).text).toEqual(message);
  }
  expect(byName((await api.must.get(WRITTEN)).items)).toEqual(byName(acknowledged));
  expect(byName((await watch.take(acknowledged.length)).map(({ object }) => object))).toEqual(byName(acknowledged));
  return acknowledged;
}

/** A write that was refused may have reached the disk all the same, so there may be more. */
async function expectRecovered(api, acknowledged) {
  const found = byName((await api.must.get(WRITTEN)).items);
  for (const [name, object] of byName(acknowledged)) expect(found.get(name)).toEqual(object);
  await api.must.post(MAPS, map('afterwards'));
  await api.must.get('/livez');
}

async function expectBackupHolds(dataDir, acknowledged) {
  const [file, restored] = [join(scratchFolder(), 'backup'), scratchFolder()];
  await takeBackup(dataDir, file, silentLogger, () => {});
  await restoreBackup(file, restored, { checking() {}, restoring() {} });
  await expectRecovered(await serverOn({ dataDir: restored }), acknowledged);
}

describe('a backend that fails', () => {
  test.each([
    ['a full disk', 'No space left on device', false],
    ['a failed sync', 'Input/output error', true],
  ])('%s stops writes, and loses none', async (_, cause, isWritten) => {
    const dataDir = scratchFolder();
    const api = await serverOn({ dataDir });
    const { commit } = EmbeddedBackend.prototype;
    onTestFinished(() => void vi.restoreAllMocks());
    const failOnce = () =>
      vi.spyOn(EmbeddedBackend.prototype, 'commit').mockImplementationOnce(async function (batch) {
        if (isWritten) await commit.call(this, batch);
        throw new Error(cause);
      });
    const acknowledged = await writeUntilStopped(api, cause, failOnce);
    await expectBackupHolds(dataDir, acknowledged);
    await api.stop();
    await expectRecovered(await serverOn({ dataDir }), acknowledged);
  });
});

describe('a real disk', () => {
  test('a limit on the size of files tears the last write, and loses none', async ({ skip }) => {
    skip(!works('sh', '-c', 'ulimit -f 2000'), 'needs sh with ulimit -f');
    const dir = scratchFolder();
    const api = await upUnder(['sh', '-c', 'ulimit -f 2000 && exec "$@"', 'sh'], dir);
    const acknowledged = await writeUntilStopped(api, 'File too large');
    await api.stop('SIGKILL');
    await expectRecovered(await up(dir), acknowledged);
    expect(readdirSync(join(dir, 'data'))).toContain('torn.log');
  });

  test('a full one can be backed up, is not called damaged, and loses nothing', async ({ skip }) => {
    const mountPoint = scratchFolder();
    const inNamespace = (then) => ['-rm', 'sh', '-c', `mount -t tmpfs -o size=8m tmpfs "$0" && ${then}`, mountPoint];
    skip(!works('unshare', ...inNamespace('true')), 'needs unshare, and the right to mount in a namespace');
    const holder = spawn('unshare', inNamespace('echo && exec cat'));
    onTestFinished(() => void holder.kill());
    await once(holder.stdout, 'data');
    const dir = `/proc/${holder.pid}/root${mountPoint}`;
    writeFileSync(join(dir, 'ballast'), Buffer.alloc(6 << 20));

    const api = await up(dir);
    const acknowledged = await writeUntilStopped(api, 'No space left on device');
    expect(statfsSync(dir).bavail).toBe(0);
    await expectBackupHolds(join(dir, 'data'), acknowledged);
    await api.stop('SIGKILL');
    await expect(serverOn({ dataDir: join(dir, 'data') })).rejects.toThrow(/^cannot open .*no space left on device/i);
    rmSync(join(dir, 'ballast'));
    await expectRecovered(await up(dir), acknowledged);
  });

  test('a sync that fails stops writes for good, and loses none', async ({ skip }) => {
    const dir = scratchFolder();
    const api = await up(dir);
    const tracer = spawn('strace', [
      '-f',
      '-o/dev/null',
      '-etrace=fdatasync',
      '-einject=fdatasync:error=EIO:when=5',
      `-p${api.pid}`,
    ]);
    onTestFinished(() => void tracer.kill());
    const said = await Promise.race([once(tracer.stderr, 'data'), once(tracer, 'error')]);
    skip(!String(said).includes('attached'), 'needs strace, and the right to trace a process');
    const acknowledged = await writeUntilStopped(api, 'Input/output error');
    await api.stop('SIGKILL');
    await expectRecovered(await up(dir), acknowledged);
  });
});
