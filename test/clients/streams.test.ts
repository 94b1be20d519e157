// exec, attach, port-forward, logs and watches as WebSocket clients and kubectl see them.
import { spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import WebSocket from 'ws';
import { patchWith, rule, serveWebhooks } from '../support/admission.ts';
import { pki, scratchFolder, startTestServer, testServer } from '../support/server.ts';
import { placePod, standInKubelet } from '../support/stand-in-kubelet.ts';

const POD = '/api/v1/namespaces/default/pods/p';
const V5 = 'v5.channel.k8s.io';
const api = testServer();
const kubelet = await standInKubelet();
beforeAll(() => placePod(api, 'p', kubelet.port));
afterAll(kubelet.stop);
const eventually = (check) => vi.waitFor(check, { timeout: 10_000, interval: 20 });

/** Rejects with the status, if there is no upgrade. */
async function open(path, protocols = [], { port = api.port, ...options } = {}) {
  const { 'ca.crt': ca, 'admin.crt': cert, 'admin.key': key } = pki.files;
  const socket = new WebSocket(`wss://127.0.0.1:${port}${path}`, protocols, { ca, cert, key, ...options });
  onTestFinished(() => socket.terminate());
  const messages = [];
  socket.on('message', (bytes, isBinary) => messages.push(isBinary ? bytes : String(bytes)));
  const closed = new Promise((resolve) => socket.on('close', resolve));
  await once(socket, 'open');
  const channel = (number) =>
    Buffer.concat(messages.filter(([first]) => first === number).map((each) => each.subarray(1)));
  return {
    socket,
    messages,
    closed,
    channel,
    send: (number, bytes) => socket.send(Buffer.concat([Buffer.of(number), Buffer.from(bytes)])),
    status: () => closed.then(() => JSON.parse(channel(3))),
  };
}

const exec = (query, options?) => open(`${POD}/exec?${query}`, [V5], options);

/** Waits until the number has stopped growing. */
async function settled(measure) {
  for (let last = -1; last !== measure() || last === 0; await setTimeout(300)) last = measure();
  return measure();
}

describe('a translated session', () => {
  test('carries input until it is closed, and then the rest of the output', async () => {
    const session = await exec('command=cat&stdin=true&stdout=true', { headers: { cookie: 'private' } });
    const input = randomBytes(3 << 20);
    session.send(0, input);
    session.send(9, 'for no channel');
    session.send(255, [0]);
    expect(await session.status()).toEqual({ metadata: {}, status: 'Success' });
    expect(session.messages[0]).toEqual(Buffer.of(1));
    expect(session.channel(1).equals(input)).toBe(true);
    expect(await session.closed).toBe(1000);
    expect(kubelet.sessions.at(-1)).toMatchObject({ method: 'POST', headers: { upgrade: 'SPDY/3.1' } });
    expect(kubelet.sessions.at(-1).headers).not.toHaveProperty('cookie');
  });

  test("passes on a terminal's size, and answers pings", async () => {
    const session = await exec('command=size&tty=true&stdout=true');
    session.socket.ping('there?');
    expect(String(await once(session.socket, 'pong'))).toBe('there?');
    session.send(4, '{"Width":80,"Height":24}');
    await session.closed;
    expect(JSON.parse(session.channel(1))).toEqual({ Width: 80, Height: 24 });
  });

  test('carries output that comes before the other streams are open', async () => {
    const session = await exec('command=hasty&stdout=true&stderr=true');
    expect(await session.status()).toMatchObject({ status: 'Success' });
    expect(session.channel(1)).toHaveLength(1 << 20);
  });

  test('gives the exit code', async () => {
    const session = await exec('command=exit&command=3&stderr=true');
    const causes = [{ reason: 'ExitCode', message: '3' }];
    expect(await session.status()).toMatchObject({ reason: 'NonZeroExitCode', details: { causes } });
    expect(String(session.channel(2))).toBe('leaving\n');
  });

  test.each([
    ['broken', 'no such file'],
    ['absent', 'unable to upgrade connection: container not found'],
    ['vanish', 'the connection to the kubelet ended before the command did'],
  ])('explains the failure of %s', async (command, why) => {
    const session = await exec(`command=${command}&stdout=true`);
    expect(await session.status()).toMatchObject({ code: 500, message: `Internal error occurred: ${why}` });
  });

  test('explains a kubelet that is down', async () => {
    const { port, stop } = await standInKubelet();
    stop();
    await placePod(api, 'p2', port);
    const session = await open(`${POD}2/attach?stdout=true`, [V5]);
    expect((await session.status()).message).toBe(
      `Internal error occurred: error sending request: Post "https://127.0.0.1:${port}/attach/default/p2/a?output=1": dial tcp 127.0.0.1:${port}: connect: connection refused`,
    );
  });

  test('holds up a command whose output is not read, and ends it when the client leaves', async () => {
    const session = await exec('command=yes&stdout=true');
    session.socket.pause();
    await eventually(() => expect(kubelet.sessions.at(-1).url).toContain('yes'));
    const far = kubelet.sessions.at(-1);
    expect(await settled(() => far.sent)).toBeLessThan(64 << 20);
    session.socket.terminate();
    await eventually(() => expect(far.socket.destroyed).toBe(true));
  });

  test('holds up a client whose input is not read', async () => {
    const { socket } = await exec('command=sleep&stdin=true');
    let sent = 0;
    const send = (error?) => error || ++sent > 2000 || socket.send(Buffer.alloc(1 << 16), send);
    send();
    expect(await settled(() => sent)).toBeLessThan(1000);
    kubelet.sessions.at(-1).socket.destroy();
  });

  test('runs the command that a mutating webhook chose', async () => {
    const answer = () => patchWith({ op: 'replace', path: '/command', value: ['exit', '7'] });
    await serveWebhooks(api, 'mutating', [{ rules: [rule('pods/exec', ['CONNECT'])], answer }]);
    expect((await (await exec('command=cat&stderr=true')).status()).message).toContain('exit code 7');
  });

  test('keeps to the rate limit, and ends with the server', async () => {
    const server = await startTestServer({
      change: (options) => ({ ...options, kubelets: { maxBytesPerSecond: 100_000 } }),
    });
    await server.must.post('/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
    await placePod(server, 'p', kubelet.port);
    const began = performance.now();
    const session = await exec('command=yes&stdout=true', { port: server.port });
    await eventually(() => expect(session.channel(1).length).toBeGreaterThan(100_000));
    expect(session.channel(1).length).toBeLessThan((performance.now() - began) * 100 + (128 << 10));
    await server.stop();
    await session.closed;
  });

  test('is authorized as a get', async () => {
    const { certificate: cert, key } = await pki.ca.client('reader');
    const asReader = () => exec('command=broken&stdout=true', { cert, key });
    await expect(asReader()).rejects.toThrow('403');
    const rbac = '/apis/rbac.authorization.k8s.io/v1/namespaces/default';
    const metadata = { name: 'reader' };
    await api.must.post(`${rbac}/roles`, {
      metadata,
      rules: [{ apiGroups: [''], resources: ['pods/exec'], verbs: ['get'] }],
    });
    const subjects = [{ kind: 'User', ...metadata }];
    await api.must.post(`${rbac}/rolebindings`, { metadata, roleRef: { kind: 'Role', ...metadata }, subjects });
    expect((await asReader()).socket.protocol).toBe(V5);
  });
});

test('an older subprotocol is left to the kubelet', async () => {
  await expect(open(`${POD}/exec?command=cat&stdout=true`, ['v4.channel.k8s.io'])).rejects.toThrow('Upgrade header');
  const headers = { upgrade: 'websocket', 'sec-websocket-protocol': 'v4.channel.k8s.io' };
  expect(kubelet.sessions.at(-1)).toMatchObject({ method: 'GET', headers });
});

describe('over WebSocket', () => {
  const WATCH = '/api/v1/namespaces?watch=1&timeoutSeconds=1';
  const origin = 'https://dashboard.example';

  test.each([
    [[], [Buffer.alloc(0), Buffer.from('first line\n')]],
    [
      ['other', 'base64.binary.k8s.io'],
      ['', btoa('first line\n')],
    ],
  ])('logs come with the subprotocols %j', async (protocols, expected) => {
    const { messages, closed } = await open(`${POD}/log`, protocols);
    expect(await closed).toBe(1000);
    expect(messages).toEqual(expected);
  });

  test('a log is no longer followed once the client has left', async () => {
    const { socket } = await open(`${POD}/log?follow=true`);
    socket.close();
    await eventually(() => expect(kubelet.logs.at(-1).destroyed).toBe(true));
  });

  test('each event of a watch is a message', async () => {
    const { messages, closed, socket } = await open(WATCH, ['any'], { origin });
    await api.must.post('/api/v1/namespaces', { metadata: { name: 'later' } });
    expect([await closed, socket.protocol]).toEqual([1000, 'any']);
    const names = messages.map((message) => JSON.parse(message).object.metadata.name);
    expect([names[0], names[2], names.at(-1)]).toEqual(['default', 'kube-public', 'later']);
  });

  test('an event in protobuf has no length before it', async () => {
    const headers = { accept: 'application/vnd.kubernetes.protobuf' };
    const { messages, closed } = await open(WATCH, [], { origin, headers });
    await closed;
    expect(messages.length).toBeGreaterThan(3);
    for (const message of messages) expect(String(message.subarray(0, 7))).toBe('\n\x05ADDED');
  });

  test.each([
    [WATCH, [], {}, 403],
    [WATCH, ['one', 'two'], { origin }, 400],
    [WATCH, [], { origin, finishRequest: (request) => request.setHeader('sec-websocket-key', 'bad').end() }, 400],
    [`${POD}/log`, ['other'], {}, 403],
  ])('%s with %j and %j is refused', async (path, protocols, options, status) => {
    await expect(open(path, protocols, options)).rejects.toThrow(`Unexpected server response: ${status}`);
  });
});

const lacksKubectl = !process.env.KEELSON_NO_SKIP && spawnSync('kubectl', ['--help']).status !== 0;

describe.skipIf(lacksKubectl).each([
  ['WebSocket', 'true'],
  ['SPDY', 'false'],
])('kubectl over %s', (_, useWebSocket) => {
  function kubectl(line) {
    const home = scratchFolder();
    writeFileSync(join(home, 'config'), api.kubeconfig);
    const env = {
      PATH: process.env.PATH,
      HOME: home,
      KUBECONFIG: join(home, 'config'),
      KUBECTL_REMOTE_COMMAND_WEBSOCKETS: useWebSocket,
      KUBECTL_PORT_FORWARD_WEBSOCKETS: useWebSocket,
    };
    const child = spawn('kubectl', line.split(' '), { env });
    onTestFinished(() => void child.kill());
    return child;
  }

  test.each(['exec -i p -- cat', 'attach -iq p'])('%s', async (line) => {
    const child = kubectl(`-v=6 ${line}`);
    const input = randomBytes(1 << 20);
    child.stdin.end(input);
    const [output, log, [code]] = await Promise.all([buffer(child.stdout), text(child.stderr), once(child, 'exit')]);
    expect([code, output.equals(input)]).toEqual([0, true]);
    // kubectl falls back to SPDY in silence, and that is a POST.
    expect(log.includes('POST')).toBe(useWebSocket === 'false');
  });

  test('exits as its command does', async () => {
    expect(await once(kubectl('exec p -- exit 3'), 'exit')).toEqual([3, null]);
  });

  test('port-forward', async () => {
    const child = kubectl('-v=6 port-forward --address=127.0.0.1 p :80');
    const log = text(child.stderr);
    const [, port] = /127\.0\.0\.1:(\d+)/.exec(String(await once(child.stdout, 'data')));
    const long = 'x'.repeat(1 << 20);
    const ask = (question) => text(connect(Number(port), '127.0.0.1').end(question));
    expect(await Promise.all([ask('hello'), ask(long)])).toEqual(['80:hello', `80:${long}`]);
    child.kill();
    expect((await log).includes('POST')).toBe(useWebSocket === 'false');
    await eventually(() => expect(kubelet.sessions.at(-1).socket.destroyed).toBe(true));
  });

  test('logs -f', async () => {
    const child = kubectl('logs -f p');
    expect(String(await once(child.stdout, 'data'))).toBe('first line\n');
    kubelet.logs.at(-1).write('second line\n');
    expect(String(await once(child.stdout, 'data'))).toBe('second line\n');
    child.kill();
    await eventually(() => expect(kubelet.logs.at(-1).destroyed).toBe(true));
  });
});
