// Binds each pod to a node, or says in its condition why there is none.
import type { Binding, Pod } from '#catalog/types/core.v1.ts';
import { withCondition } from '../../kind-helpers/pod-conditions.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { conditionOf } from '../conditions.ts';
import { CLAIM, NODE, POD, STORAGE_CLASS, VOLUME } from '../kinds.ts';
import { byAge, keyFor, nameOf, withAnnotations } from '../objects.ts';
import { isActive } from '../pods.ts';
import type { Actor, Cluster } from '../runtime/cluster.ts';
import type { Loop } from '../runtime/loop.ts';
import { SELECTED_NODE } from '../volumes/claims.ts';
import { NodeLoads, needsOf } from './node-loads.ts';
import { placementRule, roomRule } from './node-rules.ts';
import { NodeSearch } from './node-search.ts';
import { dependsOnOthers, PodRules } from './pod-rules.ts';
import { Unschedulable } from './rule.ts';
import { claimsOf, singlePodRule, volumeRule } from './volume-rules.ts';

const NAME = 'default-scheduler';
/** Which of the pods that found no node are tried again. */
type Retry = 'all' | 'those that depend on others';

const needsNode = (pod: Pod): boolean =>
  !pod.spec.nodeName && pod.spec.schedulerName === NAME && !pod.spec.schedulingGates && isActive(pod);

export class Scheduler {
  private readonly actor: Actor;
  private readonly loads = new NodeLoads();
  private readonly podRules: PodRules;
  private readonly search: NodeSearch;
  private readonly loop: Loop;
  private readonly retries: Loop;
  /** The keys of the pods that found no node. */
  private readonly waiting = new Set<string>();

  constructor(private readonly cluster: Cluster) {
    this.actor = cluster.actor(NAME, 'system:kube-scheduler', 'kube-scheduler');
    this.podRules = new PodRules(cluster, this.loads);
    this.search = new NodeSearch(cluster.mirror(NODE));
    this.loop = cluster.loop('schedule a pod', (key) => this.schedule(key));
    this.retries = cluster.loop('try pods again', async (which) => this.tryAgain(which as Retry));
    cluster.mirror(POD).follow((current, previous, key) => {
      const isRelabelled =
        current?.spec.nodeName && previous && !deepEqual(current.metadata.labels, previous.metadata.labels);
      if (this.loads.update(current, previous) || isRelabelled) this.retry('all');
      else if (current?.spec.nodeName !== previous?.spec.nodeName) this.retry('those that depend on others');
      if (!current || !needsNode(current)) this.waiting.delete(key);
      else if (
        !this.waiting.has(key) ||
        !deepEqual([current.spec, current.metadata.labels], [previous?.spec, previous?.metadata.labels])
      )
        this.loop.add(key);
    });
    for (const kind of [NODE, CLAIM, VOLUME, STORAGE_CLASS])
      cluster.mirror<KubeObject>(kind).follow(() => this.retry('all'));
    cluster.onRestore(() => this.retry('all'));
  }

  private retry(which: Retry): void {
    if (this.waiting.size > 0) this.retries.add(which);
  }

  private tryAgain(which: Retry): void {
    const pods = [...this.waiting]
      .flatMap((key) => this.cluster.mirror(POD).get(key) ?? [])
      .filter((pod) => which === 'all' || dependsOnOthers(pod));
    this.retries.rest(which, this.waiting.size + pods.length * this.cluster.mirror(NODE).size);
    this.loop.addAll(pods.sort((a, b) => (b.spec.priority ?? 0) - (a.spec.priority ?? 0) || byAge(a, b)).map(keyFor));
  }

  private async schedule(key: string): Promise<void> {
    const { cluster, loads } = this;
    const { writer, events } = this.actor;
    const pod = cluster.mirror(POD).get(key);
    if (!pod || !needsNode(pod)) return;
    try {
      const [needs, claims] = [needsOf(pod), claimsOf(cluster, pod)];
      const rules = [
        placementRule(pod),
        roomRule(needs, loads),
        singlePodRule(cluster, claims, loads),
        ...claims.map((claim) => volumeRule(cluster, claim)),
        ...this.podRules.for(pod),
      ];
      const node = nameOf(this.search.best(pod, rules));
      // Before any wait, so that the next pod finds the room taken.
      loads.place(pod, node, needs);
      for (const claim of claims)
        if (!claim.spec.volumeName)
          await writer.edit(CLAIM, claim, (live) => withAnnotations(live, { [SELECTED_NODE]: node }));
      const { name, namespace, uid } = pod.metadata;
      const binding: Binding = { metadata: { name, namespace, uid }, target: { kind: NODE.kind, name: node } };
      await writer.post(POD, 'binding', binding);
      events.normal(POD, pod, 'Scheduled', `Successfully assigned ${key} to ${node}`);
    } catch (error) {
      if (error instanceof Unschedulable) return this.report(pod, error.message);
      if (!cluster.mirror(POD).get(key)?.spec.nodeName && loads.remove(pod)) this.retry('all');
      throw error;
    }
  }

  private async report(pod: Pod, why: string): Promise<void> {
    const { env } = this.cluster;
    const { size } = this.cluster.mirror(NODE);
    const message = size === 0 ? 'no nodes available to schedule pods' : `0/${size} nodes are available: ${why}.`;
    this.waiting.add(keyFor(pod));
    if (conditionOf(pod.status, 'PodScheduled')?.message === message) return;
    const observedGeneration = env.features.has('PodObservedGenerationTracking') ? pod.metadata.generation : undefined;
    const condition = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message, observedGeneration };
    await this.actor.writer.setStatus(POD, pod, withCondition(pod.status, condition));
    this.actor.events.warning(POD, pod, 'FailedScheduling', message);
  }
}
