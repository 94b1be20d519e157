// Keeps a DaemonSet's pod on each node that suits it.
import type { DaemonSet } from '#catalog/types/apps.v1.ts';
import { deepEqual } from '../../../machinery/json/value.ts';
import { DAEMON_SET, NODE, POD } from '../../kinds.ts';
import { isDeleted, uidOf } from '../../objects.ts';
import { Availability } from '../../pods.ts';
import type { Cluster } from '../../runtime/cluster.ts';
import { Dependents } from '../../runtime/dependents.ts';
import { History, REVISION_LABEL } from '../history.ts';
import { MAX_AT_ONCE, PodControl, refusalOf } from '../pod-control.ts';
import { daemonPod } from './daemon-pod.ts';
import { nodeOf, type Plan, planFor, statusOf, survey } from './plan.ts';

export function runDaemonSets(cluster: Cluster): void {
  const actor = cluster.actor('daemonset-controller', 'system:serviceaccount:kube-system:daemon-set-controller');
  const { writer } = actor;
  const { backoff } = cluster;
  const control = new PodControl(actor, DAEMON_SET);
  const loop = cluster.loopOver(DAEMON_SET, async (set, key) => {
    const refusal = await refusalOf(sync(set, key));
    if (refusal) throw refusal;
  });
  const pods = new Dependents(cluster, {
    owner: DAEMON_SET,
    dependent: POD,
    loop,
    writer,
    selectorOf: ({ spec }) => spec.selector,
  });
  const history = new History(cluster, DAEMON_SET, loop, writer, REVISION_LABEL);
  const nodes = cluster.mirror(NODE);
  nodes.follow((current, previous) => {
    if (!deepEqual([current?.metadata.labels, current?.spec], [previous?.metadata.labels, previous?.spec]))
      loop.addAll(cluster.mirror(DAEMON_SET).keys());
  });

  async function carryOut(set: DaemonSet, key: string, { create, remove }: Plan, hash: string): Promise<void> {
    const due = remove.filter((pod) => {
      if (pod.status.phase !== 'Failed') return true;
      const id = `${uidOf(set)} ${hash} ${nodeOf(pod)}`;
      const leftMs = backoff.leftMs(id);
      if (leftMs > 0) loop.after(key, leftMs);
      else backoff.fail(id, uidOf(pod));
      return leftMs === 0;
    });
    await control.delete(set, due);
    await control.create(
      set,
      create.slice(0, MAX_AT_ONCE).map((node) => daemonPod(set, node, hash)),
    );
  }

  async function sync(set: DaemonSet, key: string): Promise<void> {
    loop.rest(key, nodes.size);
    await pods.claim(set);
    const hash = (await history.latest(set))?.metadata.labels?.[REVISION_LABEL];
    if (hash === undefined || isDeleted(set)) return;
    const availability = new Availability(set.spec.minReadySeconds);
    const look = () => survey(set, nodes.values(), pods.of(set), hash, availability.has);
    const refusal = await refusalOf(carryOut(set, key, planFor(look()), hash));
    await writer.setStatus(DAEMON_SET, set, statusOf(look()));

    const used = new Set(pods.of(set).map(({ metadata }) => metadata.labels?.[REVISION_LABEL]));
    const old = history.of(set).slice(0, -1);
    const excess = Math.max(old.length - (set.spec.revisionHistoryLimit ?? 10), 0);
    await history.delete(old.filter(({ metadata }) => !used.has(metadata.labels?.[REVISION_LABEL])).slice(0, excess));
    loop.after(key, availability.nextInMs);
    if (refusal) throw refusal;
  }
}
