// ReplicaSets and ReplicationControllers, which differ only in how they write their selector.
import type { ReplicaSetStatus } from '#catalog/types/apps.v1.ts';
import type { Pod, PodTemplateSpec } from '#catalog/types/core.v1.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { requirementsOf, satisfiesAll } from '../../machinery/selectors/labels.ts';
import { now } from '../../machinery/time.ts';
import { conditionOf, withoutCondition } from '../conditions.ts';
import { type Kind, POD, REPLICA_SET, REPLICATION_CONTROLLER } from '../kinds.ts';
import { controllerOf, countOf, isDeleted } from '../objects.ts';
import { Availability, isActive, isReady, isTerminating, podFrom } from '../pods.ts';
import type { Cluster } from '../runtime/cluster.ts';
import { controllerUid, Dependents } from '../runtime/dependents.ts';
import type { Selector } from '../runtime/selection.ts';
import { inDeletionOrder } from './deletion-order.ts';
import { MAX_AT_ONCE, PodControl, refusalOf } from './pod-control.ts';

type Replicated = KubeObject & {
  spec: { replicas?: number; minReadySeconds?: number; template?: PodTemplateSpec };
  status: ReplicaSetStatus;
};

function keepReplicas<T extends Replicated>(
  cluster: Cluster,
  kind: Kind<T>,
  component: string,
  selectorOf: (set: T) => Selector,
): void {
  const actor = cluster.actor(component);
  const control = new PodControl(actor, kind);
  const loop = cluster.loopOver(kind, sync);
  const pods = new Dependents(cluster, {
    owner: kind,
    dependent: POD,
    loop,
    writer: actor.writer,
    selectorOf,
    matters: isActive,
  });
  const countsTerminating =
    kind.kind === REPLICA_SET.kind && cluster.env.features.has('DeploymentReplicaSetTerminatingReplicas');

  /** Those of every set of the same Deployment. */
  function relatedPods(set: T): Pod[] {
    const siblings = cluster
      .mirror(kind)
      .index(controllerUid)
      .get(controllerOf(set)?.uid ?? '');
    return siblings.flatMap((each) => pods.of(each)).filter(isActive);
  }

  async function scale(set: T, active: readonly Pod[], lacking: number): Promise<void> {
    const { template } = set.spec;
    if (lacking < 0) await control.delete(set, inDeletionOrder(active, relatedPods(set)).slice(0, -lacking));
    else if (template)
      await control.create(set, Array(Math.min(lacking, MAX_AT_ONCE)).fill(podFrom(template, kind, set)));
  }

  async function sync(set: T, key: string): Promise<void> {
    const before = (await pods.claim(set)).filter(isActive);
    const lacking = isDeleted(set) ? 0 : (set.spec.replicas ?? 1) - before.length;
    const refusal = lacking === 0 ? undefined : await refusalOf(scale(set, before, lacking));

    const all = pods.of(set);
    const active = all.filter(isActive);
    const availability = new Availability(set.spec.minReadySeconds);
    const templateLabels = requirementsOf({ matchLabels: set.spec.template?.metadata.labels });
    const conditions = withoutCondition(set.status.conditions, 'ReplicaFailure');
    if (refusal) {
      const reason = lacking > 0 ? 'FailedCreate' : 'FailedDelete';
      const failure = {
        type: 'ReplicaFailure',
        status: 'True',
        lastTransitionTime: now(),
        reason,
        message: refusal.message,
      };
      conditions.push(conditionOf(set.status, 'ReplicaFailure') ?? failure);
    }
    await actor.writer.setStatus(kind, set, {
      replicas: active.length,
      fullyLabeledReplicas: countOf(active, ({ metadata }) => satisfiesAll(templateLabels, metadata.labels)),
      readyReplicas: countOf(active, isReady),
      availableReplicas: countOf(active, availability.has),
      terminatingReplicas: countsTerminating ? countOf(all, isTerminating) : undefined,
      observedGeneration: set.metadata.generation,
      conditions,
    });
    loop.after(key, availability.nextInMs);
    if (refusal) throw refusal;
  }
}

export const runReplicaSets = (cluster: Cluster): void =>
  keepReplicas(cluster, REPLICA_SET, 'replicaset-controller', ({ spec }) => spec.selector);

export const runReplicationControllers = (cluster: Cluster): void =>
  keepReplicas(cluster, REPLICATION_CONTROLLER, 'replication-controller', ({ spec }) => ({
    matchLabels: spec.selector,
  }));
