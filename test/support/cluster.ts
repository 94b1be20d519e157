// A server with simulated nodes, and short ways to make and read its objects.
import { expect, onTestFinished } from 'vitest';
import { kit } from './kit.ts';

const GROUPS = {
  'apis/apps/v1': ['deployments', 'replicasets', 'statefulsets', 'daemonsets', 'controllerrevisions'],
  'apis/batch/v1': ['jobs', 'cronjobs'],
  'apis/policy/v1': ['poddisruptionbudgets'],
  'apis/discovery.k8s.io/v1': ['endpointslices'],
  'apis/storage.k8s.io/v1': ['storageclasses'],
  'apis/certificates.k8s.io/v1': ['certificatesigningrequests'],
  'apis/keelson.test/v1': ['faults', 'podscripts', 'snapshots', 'restores', 'requestreviews'],
};
const CLUSTER_WIDE = [
  'nodes',
  'namespaces',
  'persistentvolumes',
  'storageclasses',
  'certificatesigningrequests',
  ...GROUPS['apis/keelson.test/v1'],
];

/** `at` is such as `pods`, `pods/web/status` or `pods?labelSelector=a`, in the namespace `default`. */
export function pathOf(at) {
  const [resource] = at.split(/[/?]/);
  const group = Object.keys(GROUPS).find((each) => GROUPS[each].includes(resource)) ?? 'api/v1';
  return `/${group}/${CLUSTER_WIDE.includes(resource) ? '' : 'namespaces/default/'}${at}`;
}

export const podSpec = (more = {}, container = {}) => ({
  containers: [{ name: 'app', image: 'app:1', ...container }],
  ...more,
});
export const pod = (name, more?, container?) => ({
  metadata: { name, labels: { app: name } },
  spec: podSpec(more, container),
});

export const workload = (name, spec = {}, more?, container?) => ({
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: podSpec(more, container) },
    ...spec,
  },
});

export const job = (name, spec = {}, restartPolicy = 'Never') => ({
  metadata: { name },
  spec: { template: { spec: podSpec({ restartPolicy }) }, ...spec },
});

export const conditionOf = ({ status }, type) => status.conditions?.find((each) => each.type === type);
export const isReady = (object) => conditionOf(object, 'Ready')?.status === 'True';
export const until = (read) => expect.poll(read, { interval: 10, timeout: 15_000 });

/** The test fails if a controller logs an error, unless `expectedErrors` matches it. */
export async function cluster({ expectedErrors, ...options } = {}) {
  const errors = [];
  const { server, api } = await kit({
    nodes: 3,
    log: (line) => line.startsWith('E') && !expectedErrors?.test(line) && errors.push(line),
    ...options,
  });
  onTestFinished(() => expect(errors).toEqual([]));
  const get = (at) => api.must.get(pathOf(at));
  const list = async (at) => (await get(at)).items;
  const patch = (at, body, type?) => api.must.patch(pathOf(at), body, type);
  return {
    ...{ server, api, get, list, patch },
    create: (at, body) => api.must.post(pathOf(at), body),
    remove: (at, options?) => api.must.delete(pathOf(at), options),
    names: async (at) => (await list(at)).map(({ metadata }) => metadata.name),
    status: (at) => until(async () => (await get(at)).status),
    condition: (at, type) => until(async () => conditionOf(await get(at), type)),
    setImage: (at, image) =>
      patch(at, { spec: { template: { spec: { containers: [{ name: 'app', image }] } } } }, 'strategic'),
    events: (name) =>
      until(async () =>
        (await list(`events?fieldSelector=involvedObject.name=${name}`)).map(
          ({ reason, message }) => `${reason}: ${message}`,
        ),
      ),
    idle: () => server.idle({ quietMs: 40 }),
    /** Resolves to a function that gives each state in which the objects have been since, as a list of them. */
    async states(at) {
      const { items, metadata } = await get(at);
      return async () => {
        const end = (await get(at)).metadata.resourceVersion;
        const watch = await api.watch(`${pathOf(at)}?resourceVersion=${metadata.resourceVersion}`);
        // A watch has no end of its own, so a last object marks one.
        await api.must.post(pathOf(at), pod(`end-${end}`, { schedulerName: 'none' }));
        const current = new Map(items.map((each) => [each.metadata.uid, each]));
        const states = [];
        for (
          let [event] = await watch.take(1);
          event.object.metadata.name !== `end-${end}`;
          [event] = await watch.take(1)
        ) {
          if (event.type === 'DELETED') current.delete(event.object.metadata.uid);
          else current.set(event.object.metadata.uid, event.object);
          states.push([...current.values()]);
        }
        watch.close();
        await api.must.delete(pathOf(`${at}/end-${end}`));
        return states;
      };
    },
  };
}
