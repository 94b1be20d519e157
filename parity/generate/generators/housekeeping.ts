// Graphs of owners, finalizers and deletions: keelson's housekeeping, beside the real controller manager.
import { writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { kubeconfigOf } from '../../../src/local/local-cluster.ts';
import { isReference } from '../../support/servers.ts';
import { maybe, pick, record, some } from '../draw.ts';

const HOLD = 'a.test/hold';
const KINDS = ['ConfigMap', 'Secret', 'ServiceAccount'];

export const setting = () => ({
  flagsFor: (_, isReal) => (isReal ? [] : ['--housekeeping']),
  prepare(server) {
    if (!isReference(server.choice)) return;
    const { files } = server.pki;
    const kubeconfig = `${server.folder}/kubeconfig`;
    const admin = { certificate: files['admin.crt'], key: files['admin.key'] };
    writeFileSync(kubeconfig, kubeconfigOf(Number(new URL(server.url).port), files['ca.crt'], admin));
    server.runBeside([
      ...['kube-controller-manager', `--kubeconfig=${kubeconfig}`, '--leader-elect=false', '--secure-port=0'],
      ...['--kube-api-qps=1000', '--kube-api-burst=1000', '--controllers=garbagecollector,namespace'],
    ]);
  },
});

/** The first objects own the most, and are deleted the most. */
const early = fc.oneof(pick(0), fc.nat(2), fc.nat(11));

const object = record({
  kind: pick(...KINDS),
  // Of the earlier objects. Without `of`, one that never was.
  owners: some(
    record({ of: fc.oneof({ weight: 15, arbitrary: early }, pick(undefined)), blocks: pick(true, true, false) }),
    0,
    2,
  ),
  finalizers: maybe(pick([HOLD]), 3),
});
const step = record({
  step: pick('Background', 'Foreground', 'Orphan', 'Background', 'Foreground', 'release', 'disown'),
  of: early,
});

export const casesPerHistory = 30;
export const histories = record({
  objects: some(object, 2, 12),
  steps: some(step, 1, 4),
  deletesNamespace: pick(false, false, false, true),
});

/** Whether a garbage collector still has something to do. */
function hasWork(all) {
  const isWaiting = ({ deletionTimestamp, finalizers }) =>
    deletionTimestamp && finalizers?.includes('foregroundDeletion');
  const isBlocked = ({ uid }) =>
    all.some(({ ownerReferences = [] }) => ownerReferences.some((each) => each.uid === uid && each.blockOwnerDeletion));
  const isLost = ({ uid }) => !all.some((owner) => owner.uid === uid && !isWaiting(owner));
  return all.some((each) =>
    each.deletionTimestamp
      ? each.finalizers.includes('orphan') || (isWaiting(each) && !isBlocked(each))
      : each.ownerReferences?.some(isLost),
  );
}

export async function play(t, { objects, steps, deletesNamespace }) {
  const at = (index) => t.object('v1', objects[index % objects.length].kind, `o${index % objects.length}`);
  async function read() {
    const lists = await Promise.all(
      KINDS.map((kind) => t.must.list({ apiVersion: 'v1', kind }, '?labelSelector=drawn')),
    );
    return lists.flatMap(({ items }) => items.map(({ metadata }) => metadata));
  }
  // Under Foreground, whether a dependent still finds its owner waiting is up to chance in the controller manager. That
  // changes who waits for whom, but not what lives, unless an Orphan follows.
  let hasOneWay = true;
  async function settle(isDone = (all) => !hasWork(all)) {
    const all = await t.until(async () => {
      const [first, second] = [await read(), await read()];
      return JSON.stringify(first) === JSON.stringify(second) && isDone(second) && second;
    }, 'the garbage to be collected');
    for (const index of objects.keys()) {
      const {
        deletionTimestamp,
        finalizers,
        ownerReferences = [],
        name,
      } = all.find((each) => each.name === `o${index}`) ?? {};
      const owners = ownerReferences.map((owner) => owner.name).sort();
      const deleted = name && hasOneWay ? { deleted: finalizers } : 'deleted';
      t.observe(`o${index}`, name && !deletionTimestamp ? { finalizers, owners } : deleted);
    }
  }

  const made = [];
  for (const [index, { owners, finalizers }] of objects.entries()) {
    const missing = { kind: 'ConfigMap', metadata: { name: 'gone', uid: '00000000-0000-0000-0000-000000000001' } };
    // An object that is garbage from the start owns nothing, since it would go while its dependents are being made.
    const solid = made.filter(({ metadata }) => !metadata.ownerReferences?.some(({ name }) => name === 'gone'));
    const chosen = new Map(
      owners.map(({ of, blocks }) => [of === undefined ? missing : solid[of % solid.length], blocks]),
    );
    chosen.delete(undefined);
    const ownerReferences = [...chosen].map(([{ kind, metadata }, blockOwnerDeletion]) => {
      return { apiVersion: 'v1', kind, name: metadata.name, uid: metadata.uid, blockOwnerDeletion };
    });
    made.push(await t.create(t.merge(at(index), { metadata: { labels: { drawn: '' }, ownerReferences, finalizers } })));
  }
  // The controller manager learns of each kind through a watch of its own. Once these are gone, it has seen them all.
  const lost = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'gone', uid: '00000000-0000-0000-0000-000000000002' }];
  async function catchUp() {
    for (const kind of KINDS) await t.quiet.post(t.object('v1', kind, 'last', { metadata: { ownerReferences: lost } }));
    for (const kind of KINDS) await t.untilStatus(404, () => t.quiet.get(t.object('v1', kind, 'last')));
  }
  await settle();

  const release = { metadata: { '$deleteFromPrimitiveList/finalizers': [HOLD] } };
  const outcome = { pick: () => 'done' };
  for (const { step, of } of steps) {
    await catchUp();
    const client = hasOneWay ? t : t.quiet;
    if (step === 'release') await client.patch(at(of), 'strategic', release, outcome);
    else if (step === 'disown') await client.patch(at(of), 'merge', { metadata: { ownerReferences: null } }, outcome);
    else {
      const propagationPolicy = step === 'Orphan' && !hasOneWay ? 'Background' : step;
      await client.delete(at(of), { ...outcome, body: { propagationPolicy } });
      hasOneWay &&= step !== 'Foreground';
    }
    await settle();
    // What blocks the first such owner does find it waiting.
    if (client === t && !hasOneWay) await t.get(at(of), outcome);
  }
  const namespace = t.object('v1', 'Namespace', t.ns);
  if (deletesNamespace) {
    await t.delete(namespace, outcome);
    await settle((all) => all.every(({ deletionTimestamp }) => deletionTimestamp) && !hasWork(all));
  }
  for (const index of objects.keys()) await t.quiet.patch(at(index), 'strategic', release);
  hasOneWay = true;
  await settle();
}
