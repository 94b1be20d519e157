// Random roles and impersonation, against random methods, paths and queries. Every write is a dry run.
import fc from 'fast-check';
import { fill, maybe, pick, query, rarely, record, some, steps, subset } from '../draw.ts';

const VERBS = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection', 'impersonate'];
const RESOURCES = [
  ...['configmaps', 'pods', 'pods/status', 'deployments', 'deployments/scale', '*/scale', '*/status', 'pods/*'],
  ...['namespaces', 'namespaces/status', 'serviceaccounts', 'serviceaccounts/token', 'users', 'groups', 'uids'],
  ...['pods/exec', 'pods/log', 'pods/portforward'],
];

const rule = record({
  verbs: fc.oneof(pick(['*']), subset(VERBS, 4)),
  apiGroups: pick(['*'], ['*'], ['', 'apps'], [''], ['apps']),
  resources: fc.oneof(pick(['*']), subset(RESOURCES, 3)),
  resourceNames: maybe(subset(['a', 'default', '$NS', '$NS-other', ''], 1), 4),
});

const grant = record({
  rules: some(rule, 1, 3),
  scope: pick('Role', 'ClusterRole in the namespace', 'ClusterRole'),
  subject: pick(
    { kind: 'Group', name: '$NS-team' },
    { kind: 'Group', name: 'system:serviceaccounts:$NS' },
    { kind: 'User', name: '$NS-jo' },
    { kind: 'User', name: '$NS-other' },
    { kind: 'User', name: 'system:serviceaccount:$NS:default' },
    { kind: 'ServiceAccount', name: 'default', namespace: '$NS' },
  ),
});

// Always with a user: without one, the servers have a listed difference.
const impersonation = maybe(
  record({
    'impersonate-user': pick('$NS-other', 'system:serviceaccount:$NS:default', 'system:anonymous'),
    'impersonate-group': maybe(pick('$NS-team', 'system:unauthenticated'), 3),
    'impersonate-uid': rarely('a'),
    'impersonate-extra-scopes': rarely('a'),
  }),
  5,
);

const WEBSOCKET = {
  connection: 'Upgrade',
  upgrade: 'websocket',
  origin: 'https://127.0.0.1',
  'sec-websocket-version': '13',
  'sec-websocket-key': Buffer.alloc(16).toString('base64'),
};

const IN = '/api/v1/namespaces/$NS';
const APPS = '/apis/apps/v1/namespaces/$NS';
const request = record({
  // A certificate comes over HTTP/2, and a token over HTTP/1.1.
  by: pick('certificate', 'token'),
  method: pick('GET', 'GET', 'GET', 'GET', 'PATCH', 'PATCH', 'DELETE', 'DELETE', 'POST', 'PUT', 'HEAD', 'OPTIONS'),
  path: pick(
    ...[`${IN}/configmaps/a`, `${IN}/configmaps`, `${IN}/configmaps/b`, `${IN}/pods/a`, `${IN}/pods/a/status`],
    ...[`${APPS}/deployments/a`, `${APPS}/deployments/a/scale`, `${APPS}/deployments/a/status`, `${APPS}/deployments`],
    ...[IN, `${IN}/status`, `${IN}/serviceaccounts/default/token`, '/api/v1/namespaces/$NS-other/configmaps'],
    ...['/api/v1/configmaps', '/api/v1/configmaps/a', `${IN}/namespaces/$NS`, `${IN}/configmaps/a/status`, '/version'],
  ),
  ending: rarely('/', '//', '/.', '/x'),
  parameters: record({
    fieldSelector: maybe(pick('metadata.name=a', 'metadata.name==a', 'metadata.name!=a', 'metadata.name=a,x=y'), 4),
    labelSelector: rarely('a=b'),
    watch: rarely('0', 'false'),
    limit: rarely('1', 'x'),
  }),
  headers: impersonation,
});

const upgrade = record({
  by: pick('certificate', 'token', 'subprotocol'),
  path: pick(
    ...[
      `${IN}/configmaps?watch=1`,
      `${IN}/configmaps?watch=1&fieldSelector=metadata.name=a`,
      '/api/v1/configmaps?watch=1',
    ],
    ...['/api/v1/watch/namespaces/$NS/configmaps/a', `${IN}/configmaps/a`, `${IN}/pods/a/log`, `${IN}/pods/a/proxy/x`],
    ...[`${IN}/pods/a/exec?command=a&stdout=1`, `${IN}/pods/a/attach?stdout=1`, `${IN}/pods/a/portforward?ports=80`],
  ),
  isUpgrade: pick(true),
  headers: impersonation,
});

export const casesPerHistory = 30;
export const histories = record({
  grants: some(grant, 4, 10),
  requests: steps(casesPerHistory, [5, request], [1, upgrade]),
});

export async function play(t, history) {
  const { grants, requests } = fill(t, history);
  for (const object of [t.configMap('a'), t.pod('a'), t.deployment('a')]) await t.create(object);
  for (const [index, { rules, scope, subject }] of grants.entries()) {
    const [name, kind] = [t.name(`role${index}`), scope.split(' ')[0]];
    await t.create(t.rbac(kind, name, { rules }));
    const binding = scope === 'ClusterRole' ? 'ClusterRoleBinding' : 'RoleBinding';
    await t.create(t.rbac(binding, name, { roleRef: { kind, name }, subjects: [subject] }));
  }
  // Once these count, so does all that came before them.
  for (const cluster of [false, true]) await t.grant(t.name('last'), [], { cluster });

  const token = await t.token();
  const protocols = `base64url.bearer.authorization.k8s.io.${Buffer.from(token).toString('base64url')}, binary.k8s.io`;
  const clients = {
    certificate: await t.user(t.name('jo'), [t.name('team')]),
    token: t.bearer(token),
    subprotocol: t.anonymous({ 'sec-websocket-protocol': protocols }),
  };
  for (const { by, method, path, ending = '', parameters, headers, isUpgrade } of requests) {
    if (isUpgrade) {
      await clients[by].get(path, { headers: { ...WEBSOCKET, ...headers }, pick: () => 'allowed' });
      continue;
    }
    const isRead = !['PATCH', 'DELETE', 'POST', 'PUT'].includes(method);
    const at = query({ ...parameters, dryRun: isRead ? undefined : 'All' });
    const body = isRead || method === 'DELETE' ? undefined : { metadata: { name: method === 'PUT' ? 'a' : undefined } };
    const type = method === 'PATCH' ? 'application/merge-patch+json' : undefined;
    await clients[by].send(method, path + ending, body, { at, type, headers, pick: (answer) => answer?.kind });
  }
}
