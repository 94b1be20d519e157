// The files in kubeconfig format that name a webhook, and say how to prove oneself to it.
import { dirname, resolve } from 'node:path';
import { type Identities, type Identity, userNamesFor } from '../../webhooks/identity.ts';
import type { Endpoint } from '../../webhooks/review-client.ts';
import { readCertificates, readKeyPair } from '../credentials.ts';
import type { Source } from '../read-source.ts';
import { readSource, readYamlSource } from '../read-source.ts';
import { Fields, requireDistinct } from './fields.ts';

const UNSUPPORTED_IN_USER = ['exec', 'auth-provider', 'as', 'as-uid', 'as-groups', 'as-user-extra'];
const REREAD_MS = 5000;

export const readKubeconfig = (source: Source, what: string): Endpoint =>
  readYamlSource(source, what, (text) => endpointIn(rootOf(text), 'path' in source ? dirname(source.path) : '.'));

/** Kubernetes' clients pass over repeated keys and unknown fields. */
function rootOf(text: string): Fields {
  const root = Fields.ofYaml(text, () => {});
  if ((root.header('apiVersion') || 'v1') !== 'v1') root.fail('apiVersion', 'must be v1');
  if ((root.header('kind') || 'Config') !== 'Config') root.fail('kind', 'must be Config');
  for (const list of ['clusters', 'users', 'contexts']) requireDistinct(root.children(list), 'name');
  return root;
}

function endpointIn(root: Fields, folder: string): Endpoint {
  // A name that is left out is the empty name, so one cluster and one user without names need no context.
  const named = (kind: string, name: string): Fields | undefined =>
    root
      .children(`${kind}s`)
      .find((entry) => entry.text('name') === name)
      ?.child(kind);
  const current = root.text('current-context');
  const context =
    named('context', current) ??
    (current ? root.fail('current-context', 'names none of the contexts') : new Fields({}));
  const cluster =
    named('cluster', context.text('cluster')) ??
    (current ? context.fail('cluster', 'names none of the clusters') : root.fail('current-context', 'is required'));
  const user = named('user', context.text('user')) ?? new Fields({});
  if (cluster.text('proxy-url')) cluster.fail('proxy-url', 'is not supported');
  refuseUnsupported(user);

  const namesTls =
    cluster.boolean('insecure-skip-tls-verify') ||
    ['', '-data'].some(
      (form) => cluster.text(`certificate-authority${form}`) || user.text(`client-certificate${form}`),
    );
  const scheme = namesTls ? 'https' : 'http';
  const url = cluster.parsed('server', (server) => new URL(server.includes('://') ? server : `${scheme}://${server}`));
  if (!/^https?:$/.test(url.protocol)) cluster.fail('server', 'must be an https or http URL');
  // As with Kubernetes' clients, credentials are never sent in the clear.
  if (url.protocol === 'http:') return { url };

  const ca = sourceOf(cluster, 'certificate-authority', folder);
  const trustsAnyone = cluster.boolean('insecure-skip-tls-verify');
  if (ca && trustsAnyone) cluster.fail('insecure-skip-tls-verify', 'cannot be given with a certificate authority');
  const tls = {
    authorities: ca && readCertificates(ca, 'the certificate authority'),
    serverName: cluster.text('tls-server-name') || undefined,
    trustsAnyone,
  };
  return { url, tls, keyPair: keyPairOf(user, folder), credentials: credentialsOf(user, folder) };
}

/** The kubeconfig of the admission webhooks, in which each user is named after the hosts that it is for. */
export const readIdentities = (path: string): Identities =>
  readYamlSource({ path }, "the admission webhooks' kubeconfig", (text) => {
    const root = rootOf(text);
    const folder = dirname(path);
    const users = new Map<string, Identity>();
    for (const entry of root.children('users')) {
      const user = entry.child('user');
      refuseUnsupported(user);
      users.set(entry.text('name'), { keyPair: keyPairOf(user, folder), credentials: credentialsOf(user, folder) });
    }
    const current = root.text('current-context');
    const context = root.children('contexts').find((entry) => current && entry.text('name') === current);
    const lastResort = context?.child('context').text('user');
    return (host, port) => {
      const name = userNamesFor(host, port).find((each) => users.has(each)) ?? lastResort;
      return name ? users.get(name) : undefined;
    };
  });

function refuseUnsupported(user: Fields): void {
  for (const name of UNSUPPORTED_IN_USER) if (user.has(name)) user.fail(name, 'is not supported');
}

function sourceOf(fields: Fields, name: string, folder: string): Source | undefined {
  const [path, data] = [fields.text(name), fields.text(`${name}-data`)];
  if (path && data) fields.fail(name, `cannot be given with ${name}-data`);
  if (data) return { text: Buffer.from(data, 'base64').toString() };
  return path ? { path: resolve(folder, path) } : undefined;
}

function keyPairOf(user: Fields, folder: string): Identity['keyPair'] {
  const certificate = sourceOf(user, 'client-certificate', folder);
  if (!certificate) return undefined;
  const key = sourceOf(user, 'client-key', folder) ?? user.fail('client-key', 'is required');
  let pair = readKeyPair({ certificate, key }, 'client');
  let readAt = performance.now();
  // Such files are replaced before the certificate expires.
  return () => {
    if (performance.now() - readAt < REREAD_MS) return pair;
    readAt = performance.now();
    try {
      pair = readKeyPair({ certificate, key }, 'client');
    } catch {
      // One file is replaced before the other, and until then the last pair will do.
    }
    return pair;
  };
}

function credentialsOf(user: Fields, folder: string): Endpoint['credentials'] {
  const [token, tokenFile, username] = [user.text('token'), user.text('tokenFile'), user.text('username')];
  if (username && (token || tokenFile)) user.fail('username', 'cannot be given with a token');
  if (tokenFile) {
    // Such a file is replaced before its token expires.
    const read = (): string =>
      readSource({ path: resolve(folder, tokenFile) }, 'the token', (text) => `Bearer ${text.trim()}`);
    read();
    return read;
  }
  if (token) return () => `Bearer ${token}`;
  const basic = Buffer.from(`${username}:${user.text('password')}`).toString('base64');
  return username ? () => `Basic ${basic}` : undefined;
}
