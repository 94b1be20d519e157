// A real etcd from the PATH, on loopback. Without one its tests are skipped, unless KEELSON_NO_SKIP is set.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { silentLogger } from '../../src/observability/log.ts';
import { EtcdClient } from '../../src/storage/etcd/client.ts';
import { put, range, transaction } from '../../src/storage/etcd/protocol.ts';
import { scratchFolder, startTestServer } from './server.ts';

export const lacksEtcd = !process.env.KEELSON_NO_SKIP && spawnSync('etcd', ['--version']).status !== 0;

export const soon = () => performance.now() + 20_000;

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** A process that can be killed, paused and started again, and that ends with the test. */
export function restartable(program, args, stdio = 'ignore') {
  let child = spawn(program, args, { stdio });
  const kill = async (signal = 'SIGKILL') => {
    if (child.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, 'exit');
  };
  onTestFinished(() => kill());
  return {
    kill,
    start() {
      child = spawn(program, args, { stdio });
    },
    pause: () => child.kill('SIGSTOP'),
    resume: () => child.kill('SIGCONT'),
  };
}

/** `tls` is what a client needs, if `flags` ask for TLS. */
export async function startEtcd({ size = 1, flags = [], tls = undefined } = {}) {
  const folder = scratchFolder();
  const ports = await freePorts(2 * size);
  const urls = ports.slice(0, size).map((port) => `${tls ? 'https' : 'http'}://127.0.0.1:${port}`);
  const peers = ports.slice(size).map((port) => `http://127.0.0.1:${port}`);
  const members = urls.map((url, index) => ({
    dataDir: join(folder, `m${index}`),
    ...restartable('etcd', [
      ...[`--name=m${index}`, `--data-dir=${join(folder, `m${index}`)}`],
      ...[`--listen-client-urls=${url}`, `--advertise-client-urls=${url}`],
      ...[`--listen-peer-urls=${peers[index]}`, `--initial-advertise-peer-urls=${peers[index]}`],
      `--initial-cluster=${peers.map((peer, at) => `m${at}=${peer}`)}`,
      ...['--heartbeat-interval=50', '--election-timeout=500', ...flags],
    ]),
  }));
  const connect = () => new EtcdClient({ servers: urls, tls: () => tls }, silentLogger);
  const client = connect();
  onTestFinished(() => client.close());
  const get = async (key) => (await client.read(range({ key }), soon())).pairs[0];
  await get('ready');
  return {
    urls,
    members,
    client,
    connect,
    get,
    put: (key, value) => client.write(transaction([], [put(key, value)]), soon()),
  };
}

/** A server in this process, until the test ends. */
export async function serverOn(storage, { flags = [], address = undefined } = {}) {
  const change = (options) => ({ ...options, storage, serving: { ...options.serving, advertiseAddress: address } });
  const api = await startTestServer({ flags, change });
  onTestFinished(() => api.stop());
  return api;
}

export const onEtcd = ({ urls }, more = {}) => ({ etcd: { servers: urls, ...more } });
