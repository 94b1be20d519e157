// Configuration files with a field changed, and whether a server starts with them.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { dump } from 'js-yaml';
import { freePort } from '../../../bench/subject.ts';
import { features } from '../../support/release.ts';
import { isReference } from '../../support/servers.ts';
import { pick, record, some } from '../draw.ts';

const CONFIG = 'apiserver.config.k8s.io/v1';
/** Nothing listens there. */
const DEAD = 'https://127.0.0.1:1';
const key = (name, bytes) => ({ name, secret: Buffer.alloc(bytes).toString('base64') });

const FILES = {
  'authentication-config': {
    apiVersion: `${CONFIG}beta1`,
    kind: 'AuthenticationConfiguration',
    anonymous: { enabled: true, conditions: [{ path: '/livez' }] },
    jwt: [
      {
        issuer: { url: DEAD, discoveryURL: `${DEAD}/d`, audiences: ['a', 'b'], audienceMatchPolicy: 'MatchAny' },
        claimValidationRules: [
          { claim: 'hd', requiredValue: 'a' },
          { expression: 'claims.a == 1', message: 'no' },
        ],
        claimMappings: {
          username: { claim: 'sub', prefix: '' },
          groups: { expression: 'claims.groups' },
          uid: { claim: 'id' },
          extra: [{ key: 'a.test/b', valueExpression: 'claims.b' }],
        },
        userValidationRules: [{ expression: 'user.username != ""', message: 'no' }],
      },
    ],
  },
  'authorization-config': {
    apiVersion: `${CONFIG}beta1`,
    kind: 'AuthorizationConfiguration',
    authorizers: [
      {
        type: 'Webhook',
        name: 'hook',
        webhook: {
          ...{ timeout: '3s', authorizedTTL: '1m', unauthorizedTTL: '1s', failurePolicy: 'NoOpinion' },
          ...{ subjectAccessReviewVersion: 'v1', matchConditionSubjectAccessReviewVersion: 'v1' },
          connectionInfo: { type: 'KubeConfigFile', kubeConfigFile: '$FOLDER/kubeconfig' },
          matchConditions: [{ expression: 'has(request.resourceAttributes)' }],
        },
      },
      { type: 'RBAC', name: 'rbac' },
    ],
  },
  'audit-policy-file': {
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    omitStages: ['RequestReceived'],
    rules: [
      { level: 'None', users: ['a'], verbs: ['get'], namespaces: ['a'], omitManagedFields: true },
      { level: 'Request', resources: [{ group: 'apps', resources: ['deployments'], resourceNames: ['a'] }] },
      { level: 'Metadata', nonResourceURLs: ['/api*'], omitStages: ['Panic'] },
    ],
  },
  'encryption-provider-config': {
    apiVersion: CONFIG,
    kind: 'EncryptionConfiguration',
    resources: [
      { resources: ['secrets', '*.apps'], providers: [{ aesgcm: { keys: [key('a', 16)] } }, { identity: {} }] },
      { resources: ['configmaps'], providers: [{ secretbox: { keys: [key('a', 32), key('b', 32)] } }] },
    ],
  },
};

const VALUES = [
  ...[
    '',
    'a',
    'A b',
    '*',
    '*.*',
    '/a*b',
    'v1beta1',
    '0s',
    '-1s',
    '31s',
    'true',
    '1',
    'claims.email',
    'k8s.io/a',
    'Node',
  ],
  ...['http://127.0.0.1:1', `${DEAD}/?a`, key('', 24).secret, 0, 1, true, false, null, [], [''], [{}], {}],
];
const change = record({
  how: pick('set', 'set', 'drop', 'drop', 'repeat', 'capital', 'copy'),
  place: fc.nat(999),
  value: fc.nat(999),
});

/** Without these kube-apiserver refuses the whole file, and keelson takes it: a listed difference. */
const NEEDS = {
  'authentication-config': 'AnonymousAuthConfigurableEndpoints',
  'authorization-config': 'StructuredAuthorizationConfiguration',
};

/** A case starts two servers, so a tenth as many are run. */
export const share = 0.1;
export const casesPerHistory = 1;
export const lanes = 3;
export const histories = record({
  flag: pick(...Object.keys(FILES).filter((flag) => !NEEDS[flag] || features.has(NEEDS[flag]))),
  changes: fc.oneof({ weight: 3, arbitrary: some(change, 1, 1) }, some(change, 2, 2)),
  isYaml: fc.boolean(),
});

const placesIn = (holder) =>
  Object.entries(holder).flatMap(([name, value]) => [
    [holder, name],
    ...(value && typeof value === 'object' ? placesIn(value) : []),
  ]);

function apply(file, { how, place, value }) {
  const places = placesIn(file);
  const [holder, name] = places[place % places.length];
  const [other, otherName] = places[value % places.length];
  if (how === 'set') holder[name] = structuredClone(VALUES[value % VALUES.length]);
  else if (Array.isArray(holder)) holder.splice(name, ...(how === 'drop' ? [1] : [0, structuredClone(holder[name])]));
  else if (how === 'copy' || how === 'repeat') holder[otherName] = structuredClone(other[otherName]);
  else {
    if (how === 'capital') holder[name[0].toUpperCase() + name.slice(1)] = holder[name];
    delete holder[name];
  }
}

/** kube-apiserver is slow to start, so it is stopped by a missing file that it reads after the others. */
async function starts(server, folder, flags) {
  const { choice, folder: keys } = server;
  const last = `${folder}/read-last`;
  const [program, ...args] = [
    ...choice.command,
    ...(isReference(choice)
      ? [`--etcd-servers=${DEAD}`, `--admission-control-config-file=${last}`]
      : [`--data-dir=${folder}/data`]),
    ...['--bind-address=127.0.0.1', `--secure-port=${await freePort()}`, '--advertise-address=192.0.2.1'],
    ...[`--tls-cert-file=${keys}/apiserver.crt`, `--tls-private-key-file=${keys}/apiserver.key`],
    ...[`--service-account-key-file=${keys}/sa.key`, `--service-account-signing-key-file=${keys}/sa.key`],
    ...[
      '--service-account-issuer=https://kubernetes.default.svc',
      '--service-cluster-ip-range=127.96.0.0/16',
      ...flags,
    ],
  ];
  const child = spawn(program, args, { stdio: ['ignore', 'ignore', 'pipe'], timeout: 20_000, killSignal: 'SIGKILL' });
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
    if (log.includes('Serving securely')) child.kill('SIGKILL');
  });
  await once(child, 'close');
  // Another process took the free port first.
  if (/already in use|EADDRINUSE|port \d+ is in use/.test(log)) return starts(server, folder, flags);
  return log.includes('Serving securely') || log.includes(last);
}

export async function play(t, { flag, changes, isYaml }) {
  const folder = mkdtempSync(`${t.server.folder}/configuration-`);
  const file = structuredClone(FILES[flag]);
  for (const each of changes) apply(file, each);
  writeFileSync(`${folder}/file`, (isYaml ? dump(file) : JSON.stringify(file)).replaceAll('$FOLDER', folder));
  const context = { name: 'a', context: { cluster: 'a' } };
  const kubeconfig = {
    clusters: [{ name: 'a', cluster: { server: DEAD } }],
    contexts: [context],
    'current-context': 'a',
  };
  writeFileSync(`${folder}/kubeconfig`, JSON.stringify({ apiVersion: 'v1', kind: 'Config', ...kubeconfig }));
  const flags = [`--${flag}=${folder}/file`, `--audit-log-path=${folder}/audit.log`];
  t.observeVerdict(`--${flag}`, file, await starts(t.server, folder, flags));
}
