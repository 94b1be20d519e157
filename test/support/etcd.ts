// A real etcd from the PATH, on loopback. Without one its tests are skipped, unless KEELSON_NO_SKIP is set.

import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { silentLogger } from '../../src/observability/log.ts';
import { EtcdClient } from '../../src/storage/etcd/client.ts';
import { put, range, transaction } from '../../src/storage/etcd/protocol.ts';
import { scratchFolder, startTestServer } from './server.ts';

export const lacks = (program, ...args) => !process.env.KEELSON_NO_SKIP && spawnSync(program, args).status !== 0;
export const lacksEtcd = lacks('etcd', '--version');
export const lacksEtcdTools = lacksEtcd || lacks('etcdctl', 'version') || lacks('etcdutl', 'version');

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

const etcdTool = (program, ...args) => promisify(execFile)(program, args, { timeout: 60_000 });

/** `tls` is what a client needs, if `flags` ask for TLS. `route` may put something in front of a member's peer URL. */
export async function startEtcd({ size = 1, flags = [], tls = undefined, route = async (url) => url } = {}) {
  const folder = scratchFolder();
  const ports = await freePorts(2 * size);
  const urls = ports.slice(0, size).map((port) => `${tls ? 'https' : 'http'}://127.0.0.1:${port}`);
  const listens = ports.slice(size).map((port) => `http://127.0.0.1:${port}`);
  const peers = await Promise.all(listens.map(route));
  const identities = urls.map((_, index) => [
    ...[`--name=m${index}`, `--data-dir=${join(folder, `m${index}`)}`, `--initial-advertise-peer-urls=${peers[index]}`],
    `--initial-cluster=${peers.map((peer, at) => `m${at}=${peer}`)}`,
  ]);
  const members = urls.map((url, index) => ({
    dataDir: join(folder, `m${index}`),
    ...restartable('etcd', [
      ...identities[index],
      ...[`--listen-client-urls=${url}`, `--advertise-client-urls=${url}`, `--listen-peer-urls=${listens[index]}`],
      ...['--heartbeat-interval=50', '--election-timeout=500', ...flags],
    ]),
  }));
  const connect = (servers = urls) => new EtcdClient({ servers, tls: () => tls }, silentLogger);
  const client = connect();
  onTestFinished(() => client.close());
  const get = async (key) => (await client.read(range({ key }), soon())).pairs[0];
  const revision = async (through = client) => (await through.read(range({ key: 'ready' }), soon())).revision;
  await revision();
  const snapshot = join(folder, 'snapshot.db');
  return {
    urls,
    peers,
    members,
    client,
    connect,
    get,
    revision,
    put: (key, value) => client.write(transaction([], [put(key, value)]), soon()),
    ctl: async (...args) => (await etcdTool('etcdctl', `--endpoints=${urls[0]}`, ...args)).stdout,
    save: () => etcdTool('etcdctl', `--endpoints=${urls[0]}`, 'snapshot', 'save', snapshot),
    /** Every member is made anew of what `save` took, at the same address. */
    async restore(...more) {
      await Promise.all(members.map(({ kill }) => kill()));
      for (const { dataDir } of members) rmSync(dataDir, { recursive: true });
      await Promise.all(identities.map((own) => etcdTool('etcdutl', 'snapshot', 'restore', snapshot, ...own, ...more)));
      for (const { start } of members) start();
      await revision();
    },
  };
}

/** etcd's own gRPC proxy, in front of its members. */
export async function startProxy({ urls }, flags = []) {
  const [port] = await freePorts(1);
  const own = `127.0.0.1:${port}`;
  restartable('etcd', [
    ...['grpc-proxy', 'start', `--endpoints=${urls.map((url) => new URL(url).host)}`, `--data-dir=${scratchFolder()}`],
    ...[`--listen-addr=${own}`, `--advertise-client-url=${own}`, ...flags],
  ]);
  return { urls: [`http://${own}`] };
}

/** A server in this process, until the test ends. */
export async function serverOn(storage, { flags = [], address = undefined } = {}) {
  const change = (options) => ({ ...options, storage, serving: { ...options.serving, advertiseAddress: address } });
  const api = await startTestServer({ flags, change });
  onTestFinished(() => api.stop());
  return api;
}

export const onEtcd = ({ urls }, more = {}) => ({ etcd: { servers: urls, ...more } });
