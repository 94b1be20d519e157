// Webhooks and policies with random rules, selectors, conditions, patches and failures, compared by what each is sent.
import { features } from '../../support/release.ts';
import { maybe, pick, query, rarely, record, some, steps, subset } from '../draw.ts';

const rule = record({
  operations: pick(['*'], ['CREATE'], ['UPDATE'], ['CREATE', 'UPDATE'], ['DELETE']),
  apiGroups: pick(['*'], ['', 'apps'], ['autoscaling'], ['']),
  apiVersions: pick(['*'], ['*'], ['v1'], ['v2']),
  // No rule takes in Leases, with which a scenario tells that its webhooks are in force.
  resources: subset(
    ['configmaps', 'deployments', 'deployments/scale', 'deployments/status', 'horizontalpodautoscalers'],
    2,
  ),
  scope: pick('Namespaced', '*'),
});
const objectSelector = maybe(
  pick(
    { matchLabels: { on: 'yes' } },
    { matchLabels: { added: 'yes' } },
    { matchExpressions: [{ key: 'on', operator: 'DoesNotExist' }] },
  ),
  4,
);
const expression = pick(
  ...['true', 'request.operation != "UPDATE"', 'object == null || has(object.metadata.labels)', 'oldObject == null'],
  ...[
    '!request.dryRun',
    'object.metadata.labels.on == "yes"',
    'request.subResource == "scale"',
    'object.spec.replicas < 3',
  ],
  ...[
    'request.kind == request.requestKind',
    'authorizer.requestResource.check("get").allowed()',
    'request.name == "a"',
  ],
);
const shared = {
  failurePolicy: pick('Fail', 'Ignore'),
  matchConditions: maybe(
    expression.map((text) => [{ name: 'c', expression: text }]),
    4,
  ),
};
const matchPolicy = pick('Equivalent', 'Exact');

const add = (path, value) => [{ op: 'add', path, value }];
const hook = (rest) =>
  record({
    ...shared,
    rules: some(rule, 1, 2),
    objectSelector,
    matchPolicy,
    admissionReviewVersions: pick(['v1'], ['v1'], ['v1beta1']),
    ...rest,
  });
const refusals = [
  { allowed: false },
  { allowed: false, status: { code: 422, reason: 'Invalid', message: 'no' } },
  { allowed: false, status: { code: 200, reason: 'Why' } },
  { uid: 'other' },
];
const mutating = hook({
  reinvocationPolicy: pick('Never', 'IfNeeded'),
  response: pick(
    ...[{}, {}, { warnings: ['careful'] }, { patch: [] }, { patch: add('/metadata/labels', { added: 'yes' }) }],
    ...[{ patch: add('/metadata/annotations', { a: 'b' }) }, { patch: add('/metadata/labels/added', 'yes') }],
    ...[
      { patch: add('/unknown', 1) },
      { patch: add('/metadata/finalizers', []) },
      { patch: add('/metadata/name', 'b') },
    ],
    ...refusals.slice(1, 2),
  ),
});
const validating = hook({
  response: pick({}, {}, {}, { warnings: ['careful'] }, { patch: add('/a', 1) }, ...refusals),
});
const policy = record({
  spec: record({
    ...shared,
    matchConstraints: record({ resourceRules: some(rule, 1, 2), objectSelector, matchPolicy }),
    validations: some(
      record({ expression, reason: rarely('Forbidden'), messageExpression: rarely('request.name') }),
      1,
      2,
    ),
  }),
  validationActions: pick(['Warn'], ['Deny'], ['Audit']),
});

const request = record({
  target: pick('configMap', 'deployment', 'deployment/scale', 'deployment/status', 'autoscaler', 'autoscaler v1'),
  verb: pick('apply', 'apply', 'merge', 'post', 'delete'),
  labels: maybe(pick({ on: 'yes' }, { on: 'no' })),
  replicas: pick(1, 3),
  dryRun: rarely('All'),
});

export const casesPerHistory = 24;
export const histories = record({
  mutating: some(mutating, 0, 3),
  // They are called side by side, and whichever refuses first is heard.
  validating: some(validating, 0, 1),
  policy: maybe(policy),
  requests: steps(casesPerHistory / 2, [1, request]),
});

function objectFor(t, { target, labels, replicas }) {
  const [builder, subresource] = target.split(' ')[0].split('/');
  const spec = { configMap: { a: `${replicas}` }, deployment: { replicas }, autoscaler: { minReplicas: replicas } }[
    builder
  ];
  const object = t[builder]('a', spec, { labels });
  return [target.endsWith('v1') ? { ...object, apiVersion: 'autoscaling/v1' } : object, subresource];
}

export async function play(t, { mutating, validating, policy, requests }) {
  const mocks = [];
  const renames = mutating.some(({ response }) => response.patch?.[0]?.path === '/metadata/name');
  const hooks = (drawn) => drawn.map(({ response, ...settings }) => ({ ...settings, answer: () => response }));
  if (policy && features.has('ValidatingAdmissionPolicy'))
    await t.policy(policy.spec, { validationActions: policy.validationActions });
  if (validating.length > 0) mocks.push(await t.webhooks('Validating', hooks(validating)));
  if (mutating.length > 0) mocks.unshift(await t.webhooks('Mutating', hooks(mutating)));
  for (const { calls } of mocks) calls.length = 0;

  for (const each of requests) {
    const [object, subresource] = objectFor(t, each);
    const { verb, dryRun, replicas } = each;
    const at = query({ dryRun, fieldManager: 'one' });
    if (subresource) {
      const change = { [subresource === 'scale' ? 'spec' : 'status']: { replicas } };
      await t.patch(object, 'merge', change, `/${subresource}${at}`);
    } else if (verb === 'post') await t.post(object, at);
    else if (verb === 'delete') await t.delete(object, query({ dryRun }));
    // An apply that creates what a webhook renames is a listed difference.
    else await t.patch(object, renames ? 'merge' : verb, object, at);
    const sent = mocks.flatMap(({ calls }) => calls.splice(0)).map(({ url, body }) => ({ url, body }));
    // kube-apiserver starts a write again when its cache was behind, and so repeats its calls.
    const seen = new Map(sent.map((call) => [call.url, call]));
    t.observe('the last call to each webhook', [...seen.values()]);
  }
}
