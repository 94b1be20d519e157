// Proxies for the egress selector, which end with the test. Each gives a `connection` for the file, and can be stopped.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { frame, Unframer } from '../../src/net/grpc/framing.ts';
import { encodeMessage, Message } from '../../src/net/grpc/message.ts';
import { splice } from '../../src/net/relay.ts';
import { fileWith } from './configured.ts';
import { freePorts, restartable } from './etcd.ts';
import { pki, scratchFolder } from './server.ts';

export const egressFile = (connections) =>
  fileWith({
    apiVersion: 'apiserver.k8s.io/v1beta1',
    kind: 'EgressSelectorConfiguration',
    egressSelections: Object.entries(connections).map(([name, connection]) => ({ name, connection })),
  });

const overTls = (port) => ({
  tcp: {
    url: `https://127.0.0.1:${port}`,
    tlsConfig: {
      caBundle: fileWith(pki.files['ca.crt']),
      clientCert: fileWith(pki.files['admin.crt']),
      clientKey: fileWith(pki.files['admin.key']),
    },
  },
});

function serveConnect(server, dial) {
  return server.on('connect', ({ url }, client) => {
    client.on('error', () => {});
    const target = dial(url).on('error', () => client.end('HTTP/1.1 503 Service Unavailable\r\n\r\n'));
    target.on('connect', () => {
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      void splice(client, target);
    });
  });
}

function serveGrpc(dial) {
  return http2.createServer().on('stream', (stream) => {
    const unframer = new Unframer();
    const send = (fields) => stream.writable && stream.write(frame(encodeMessage(fields)));
    let target: Socket;
    stream.on('error', () => {}).on('close', () => target?.destroy());
    stream.on('drain', () => target.resume()).respond({ 'content-type': 'application/grpc' });
    stream.on('data', (chunk) => {
      for (const packet of unframer.push(chunk).map((bytes) => new Message(bytes))) {
        if (packet.integer(1) === 4) target.write(packet.message(4).bytes(3));
        if (packet.integer(1) === 2) target.end();
        if (packet.integer(1) !== 0) continue;
        const random = packet.message(2).bigint(3);
        target = dial(packet.message(2).text(2))
          .on('connect', () => send({ 1: 1, 3: { 2: 7, 3: random } }))
          .on('error', ({ code }) => code === 'ECONNREFUSED' && send({ 1: 1, 3: { 1: 'refused', 3: random } }))
          .on('data', (data) => send({ 1: 4, 4: { 1: 7, 3: data } }) || target.pause())
          .on('close', () => send({ 1: 3, 6: { 2: 7 } }));
      }
    });
  });
}

/** `dialled` has the ports that it was asked for. It takes every host for 127.0.0.1. */
export async function standInProxy(proxyProtocol = 'HTTPConnect', over = 'uds') {
  const [dialled, sockets] = [[], []];
  function dial(address) {
    dialled.push(Number(address.split(':').at(-1)));
    return connect(dialled.at(-1), '127.0.0.1');
  }
  const { 'apiserver.crt': cert, 'apiserver.key': key, 'ca.crt': ca } = pki.files;
  const server =
    proxyProtocol === 'GRPC'
      ? serveGrpc(dial)
      : serveConnect(
          over === 'uds' ? http.createServer() : https.createServer({ cert, key, ca, requestCert: true }),
          dial,
        );
  const udsName = join(scratchFolder(), 'proxy.sock');
  server.on('connection', (socket) => sockets.push(socket));
  await once(over === 'uds' ? server.listen(udsName) : server.listen(0, '127.0.0.1'), 'listening');
  function stop() {
    server.close();
    for (const socket of sockets) socket.destroy();
  }
  onTestFinished(stop);
  const transport = over === 'uds' ? { uds: { udsName } } : overTls(server.address().port);
  return { connection: { proxyProtocol, transport }, dialled, stop };
}

export const REAL_PROXY = process.env.KEELSON_KONNECTIVITY;

/** The server of apiserver-network-proxy, with one agent. */
export async function realProxy(proxyProtocol, over) {
  let ports = [];
  // It refuses higher ones.
  while (ports.length < 6) ports = [...new Set([...ports, ...(await freePorts(6))])].filter((port) => port < 49_152);
  const [port, agentPort, admin, health, agentAdmin, agentHealth] = ports;
  const udsName = join(scratchFolder(), 'proxy.sock');
  const file = (name) => fileWith(pki.files[name]);
  const serving = (side) => [
    `--${side}-cert=${file('apiserver.crt')}`,
    `--${side}-key=${file('apiserver.key')}`,
    `--${side}-ca-cert=${file('ca.crt')}`,
  ];
  const server = restartable(join(REAL_PROXY, 'server'), [
    `--mode=${proxyProtocol === 'GRPC' ? 'grpc' : 'http-connect'}`,
    ...['server', 'agent', 'admin', 'health'].map((name) => `--${name}-bind-address=127.0.0.1`),
    ...[`--agent-port=${agentPort}`, `--admin-port=${admin}`, `--health-port=${health}`, ...serving('cluster')],
    ...(over === 'uds'
      ? [`--uds-name=${udsName}`, '--server-port=0']
      : [`--server-port=${port}`, ...serving('server')]),
  ]);
  restartable(join(REAL_PROXY, 'agent'), [
    ...[`--agent-cert=${file('admin.crt')}`, `--agent-key=${file('admin.key')}`, `--ca-cert=${file('ca.crt')}`],
    ...['--proxy-server-host=127.0.0.1', `--proxy-server-port=${agentPort}`, '--sync-interval=100ms'],
    ...['--health-server-host=127.0.0.1', `--health-server-port=${agentHealth}`],
    ...['--admin-bind-address=127.0.0.1', `--admin-server-port=${agentAdmin}`],
  ]);
  await vi.waitFor(async () => {
    const { ok } = await fetch(`http://127.0.0.1:${health}/readyz`);
    if (!ok || (over === 'uds' && !existsSync(udsName))) throw new Error('no agent has connected');
  }, 30_000);
  return {
    connection: { proxyProtocol, transport: over === 'uds' ? { uds: { udsName } } : overTls(port) },
    stop: server.kill,
  };
}
