// Seeded graphs of owners, finalizers and namespaces, and what is left of them after some deletes.
import fc from 'fast-check';

const HOLD = 'example.com/hold';
const POLICIES = ['Background', 'Foreground', 'Orphan'];

const graphs = fc.record({
  objects: fc.array(
    fc.record({
      resource: fc.constantFrom('configmaps', 'secrets'),
      owners: fc.array(fc.record({ pick: fc.nat(), blocks: fc.boolean() }), { maxLength: 2 }),
      isHeld: fc.nat(5).map((number) => number === 0),
    }),
    { minLength: 6, maxLength: 12 },
  ),
  deletes: fc.array(fc.record({ pick: fc.nat(3), policy: fc.constantFrom(...POLICIES) }), {
    minLength: 1,
    maxLength: 2,
  }),
  deletesNamespace: fc.nat(3).map((number) => number === 0),
});

/**
 * Under Foreground, whether a dependent still finds its owner waiting is up to chance in the controller manager. That
 * changes the way but not the end, unless an Orphan follows.
 */
export const hasOneWay = ({ deletes }) => deletes.every(({ policy }) => policy !== 'Foreground');
const hasOneEnd = ({ deletes: [first, second] }) => first.policy !== 'Foreground' || second?.policy !== 'Orphan';

export const sampleGraphs = (seed, count) =>
  fc
    .sample(graphs.filter(hasOneEnd), { seed, numRuns: count, unbiased: true })
    .map((graph, index) => ({ ...graph, namespace: `graph-${index}` }));

const pathOf = ({ namespace, objects }, index) => `/api/v1/namespaces/${namespace}/${objects[index].resource}`;

/** Each object may be owned by earlier ones. */
export async function build(api, graph) {
  await api.must.post('/api/v1/namespaces', { metadata: { name: graph.namespace } });
  const made = [];
  for (const [index, { owners, isHeld }] of graph.objects.entries()) {
    const chosen = new Map(index > 0 ? owners.map(({ pick, blocks }) => [made[pick % index], blocks]) : []);
    const ownerReferences = [...chosen].map(([{ kind, metadata }, blockOwnerDeletion]) => ({
      apiVersion: 'v1',
      kind,
      name: metadata.name,
      uid: metadata.uid,
      blockOwnerDeletion,
    }));
    made.push(
      await api.must.post(pathOf(graph, index), {
        metadata: { name: `o${index}`, ownerReferences, finalizers: isHeld ? [HOLD] : [] },
      }),
    );
  }
}

/** Each is followed by a wait for quiet, since the order of overlapping deletes is up to chance in both servers. */
export const STEPS = [
  ...[0, 1].map((turn) => (api, graph) => {
    const { pick, policy } = graph.deletes[turn] ?? {};
    return policy && api.delete(`${pathOf(graph, pick)}/o${pick}`, { propagationPolicy: policy });
  }),
  (api, graph) => graph.deletesNamespace && api.delete(`/api/v1/namespaces/${graph.namespace}`),
  async (api, graph) => {
    for (const [index, { isHeld }] of graph.objects.entries())
      if (isHeld)
        await api.patch(
          `${pathOf(graph, index)}/o${index}`,
          { metadata: { '$deleteFromPrimitiveList/finalizers': [HOLD] } },
          'strategic',
        );
  },
];

export async function stateOf(api, graphs) {
  const lists = await Promise.all(
    ['namespaces', 'configmaps', 'secrets', 'serviceaccounts'].map((resource) => api.must.get(`/api/v1/${resource}`)),
  );
  return lists
    .flatMap(({ items }) => items)
    .filter(({ metadata }) => graphs.some(({ namespace }) => namespace === (metadata.namespace ?? metadata.name)))
    .map(({ metadata: { namespace = '', name, deletionTimestamp, finalizers = [], ownerReferences = [] } }) =>
      [
        `${namespace}/${name}`,
        deletionTimestamp ? 'deleting' : 'live',
        ...finalizers,
        ...(deletionTimestamp ? [] : ownerReferences.map((owner) => owner.name)),
      ].join(' '),
    );
}
