// Built-in kinds through their subresources and other versions, with a wrong or missing kind, name, uid or version.
import { features } from '../../support/release.ts';
import { maybe, pick, query, rarely, record, steps } from '../draw.ts';

const replicas = (count) => ({ spec: { replicas: count } });
const observed = (count) => ({ status: { replicas: count, observedGeneration: 1 } });
const CONDITION = { type: 'Tried', status: 'True', lastTransitionTime: '2001-01-01T00:00:00Z', reason: 'Yes' };
const conditions = () => ({ status: { conditions: [CONDITION] } });
const resized = (count) => ({
  spec: { containers: [{ name: 'app', image: 'app:1', resources: { requests: { cpu: `${count}` } } }] },
});
const debugged = (count) => ({ spec: { ephemeralContainers: [{ name: `debug${count}`, image: 'sh' }] } });

/** Each is a builder, the way in, and a change that fits there. */
const TARGETS = {
  'deployments/scale': ['deployment', '/scale', replicas],
  'deployments/status': ['deployment', '/status', observed],
  deployments: ['deployment', '', replicas],
  'statefulsets/scale': ['statefulSet', '/scale', replicas],
  'replicasets/scale': ['replicaSet', '/scale', replicas],
  'jobs/status': ['job', '/status', (count) => ({ status: { active: count } })],
  'pods/status': ['pod', '/status', conditions],
  'pods/resize': ['pod', features.has('InPlacePodVerticalScaling') ? '/resize' : '', resized],
  'pods/ephemeralcontainers': ['pod', '/ephemeralcontainers', debugged],
  'services/status': ['service', '/status', conditions],
  'persistentvolumeclaims/status': ['claim', '/status', conditions],
  'poddisruptionbudgets/status': ['budget', '/status', (count) => ({ status: { expectedPods: count } })],
  'autoscalers v2': ['autoscaler', '', (count) => ({ spec: { minReplicas: count } })],
  'autoscalers v1': [
    'autoscaler',
    '',
    (count) => ({ spec: { targetCPUUtilizationPercentage: count } }),
    'autoscaling/v1',
  ],
  'autoscalers/status v1': [
    'autoscaler',
    '/status',
    (count) => ({ status: { currentCPUUtilizationPercentage: count } }),
    'autoscaling/v1',
  ],
};

const sometimes = (...values) => maybe(pick(...values), 12);
const write = record({
  target: pick(...Object.keys(TARGETS)),
  verb: pick('put', 'put', 'merge', 'strategic', 'apply', 'force', 'get'),
  count: pick(1, 3, 3, 0, -1),
  manager: pick('one', 'two'),
  dryRun: rarely('All'),
  // null leaves one out.
  kind: sometimes(null, 'ConfigMap', 'Scale', 'scale'),
  apiVersion: sometimes(null, 'v1', 'apps/v1', 'autoscaling/v1', 'apps/v1beta2'),
  metadata: record({
    name: sometimes(null, 'other'),
    namespace: sometimes(null, 'other'),
    uid: sometimes(null, '00000000-0000-0000-0000-000000000001'),
    resourceVersion: sometimes(null, '0', '1', 'x'),
    labels: sometimes({ a: 'b' }),
    annotations: sometimes({ a: 'b' }),
    finalizers: sometimes(['a.test/b']),
    generation: sometimes(7),
  }),
});

export const casesPerHistory = 30;
export const histories = steps(casesPerHistory, [1, write]);

const withoutNulls = (value) => JSON.parse(JSON.stringify(value, (_, item) => item ?? undefined));
const defined = (value) => JSON.parse(JSON.stringify(value));

export async function play(t, history) {
  const made = new Set();
  for (const { target, verb, count, manager, dryRun, ...wrong } of history) {
    const [builder, subresource, change, apiVersion] = TARGETS[target];
    const object = t[builder]('a');
    if (made.size < made.add(builder).size) await t.create(object);
    const path = t.path({ ...object, apiVersion: apiVersion ?? object.apiVersion }) + subresource;
    if (verb === 'get') {
      await t.get(path);
      continue;
    }
    const at = query({ fieldManager: manager, force: verb === 'force' ? true : undefined, dryRun });
    const changes = t.merge(change(count), defined(wrong));
    const live = await t.must.get(path);
    const named = { apiVersion: live.apiVersion, kind: live.kind, metadata: { name: 'a' } };
    if (verb === 'put') await t.send('PUT', path, withoutNulls(t.merge(live, changes)), at);
    else if (verb === 'merge' || verb === 'strategic') await t.patch(path, verb, changes, at);
    else await t.patch(path, 'apply', withoutNulls(t.merge(named, changes)), at);
  }
}
