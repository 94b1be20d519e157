// Servers that are made from flags and files, and the servers that they call.
import { once } from 'node:events';
import { renameSync, writeFileSync } from 'node:fs';
import https from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { optionsFromFlags } from '../../src/config/flags/flag-options.ts';
import { parseFlags } from '../../src/config/flags/pflag.ts';
import { SERVER_FLAGS } from '../../src/config/flags/server-flags.ts';
import { pki, scratchFolder, startTestServer } from './server.ts';

export const ISSUER = 'https://keelson.test';

/** Replaces a file at one stroke. Whatever is not text is written as JSON. */
export function rewrite(path, content) {
  writeFileSync(`${path}.new`, typeof content === 'string' ? content : JSON.stringify(content));
  renameSync(`${path}.new`, path);
  return path;
}

export const fileWith = (content) => rewrite(join(scratchFolder(), 'file'), content);

/** Runs until the current test ends. `flags` are by name, and add to or replace those that any server needs. `undefined` removes one. */
export async function serverWith(flags) {
  const all = {
    'data-dir': 'unused',
    'bind-address': '127.0.0.1',
    'tls-cert-file': fileWith(pki.files['apiserver.crt']),
    'tls-private-key-file': fileWith(pki.files['apiserver.key']),
    'client-ca-file': fileWith(pki.files['ca.crt']),
    'service-account-issuer': ISSUER,
    'service-account-signing-key-file': fileWith(pki.files['sa.key']),
    'service-account-key-file': fileWith(pki.files['sa.key']),
    ...(!flags['authorization-config'] && { 'authorization-mode': 'RBAC' }),
    ...flags,
  };
  const parsed = parseFlags(
    SERVER_FLAGS,
    Object.entries(all).flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`)),
  );
  const api = await startTestServer({
    change({ log, storage, settings }) {
      const options = optionsFromFlags(parsed, log);
      return { ...options, storage, settings, serving: { ...options.serving, ports: [0] }, reloadIntervalMs: 20 };
    },
  });
  onTestFinished(() => api.stop());
  return api;
}

/** Whom the server takes a client for, or else the status of its refusal. */
export async function userOf(client) {
  const { status, body } = await client.post('/apis/authentication.k8s.io/v1/selfsubjectreviews', {});
  return status === 201 ? body.status.userInfo : status;
}

/** An HTTPS server on loopback. `answer(body, request)` gives a JSON value, or a number for a bare status. */
export async function peerWith(answer) {
  const received = [];
  const tls = { cert: pki.files['apiserver.crt'], key: pki.files['apiserver.key'] };
  const server = https.createServer(tls, async (request, response) => {
    const body = request.method === 'POST' ? await json(request) : undefined;
    received.push({ body, headers: request.headers });
    const value = await answer(body, request);
    response.writeHead(typeof value === 'number' ? value : 200).end(JSON.stringify(value));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `https://127.0.0.1:${server.address().port}`;
  const kubeconfig = (user = { token: 'from-keelson' }, ca = pki.files['ca.crt']) =>
    fileWith({
      'current-context': 'hook',
      contexts: [{ name: 'hook', context: { cluster: 'hook', user: 'keelson' } }],
      clusters: [{ name: 'hook', cluster: { server: `${url}/review`, 'certificate-authority': fileWith(ca) } }],
      users: [{ name: 'keelson', user }],
    });
  return { url, received, kubeconfig };
}
