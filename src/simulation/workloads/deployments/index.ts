// Moves a Deployment's pods from its old ReplicaSets to the one with its template.
import type { Deployment, ReplicaSet } from '#catalog/types/apps.v1.ts';
import { hasFinished } from '../../../kind-helpers/pod-conditions.ts';
import { hasReason, messageOf, quote } from '../../../machinery/errors/status-error.ts';
import { deepEqual } from '../../../machinery/json/value.ts';
import { keyOf } from '../../../registry/repository.ts';
import { DEPLOYMENT, POD, REPLICA_SET } from '../../kinds.ts';
import { controllerOf, isDeleted, nameOf, uidOf, withAnnotations } from '../../objects.ts';
import type { Actor, Cluster } from '../../runtime/cluster.ts';
import { controllerUid, Dependents } from '../../runtime/dependents.ts';
import type { Loop } from '../../runtime/loop.ts';
import { isNamespaceTerminating } from '../pod-control.ts';
import {
  currentAnnotations,
  expiredSets,
  newSet,
  REVISION,
  revisionOf,
  sizeAnnotations,
  sortSets,
} from './revisions.ts';
import {
  grownSize,
  isRolling,
  rescaledSizes,
  type Sets,
  type Sizes,
  shrunkSizes,
  sizeOf,
  wasRescaled,
} from './sizes.ts';
import {
  countedStatus,
  isComplete,
  msToDeadline,
  reportsProgress,
  rolloutStatus,
  withPause,
  withProgress,
} from './status.ts';

export class DeploymentController {
  private readonly actor: Actor;
  private readonly loop: Loop;
  private readonly sets: Dependents<Deployment, ReplicaSet>;

  constructor(private readonly cluster: Cluster) {
    this.actor = cluster.actor('deployment-controller');
    this.loop = cluster.loopOver(DEPLOYMENT, (deployment, key) => this.sync(deployment, key));
    const {
      loop,
      actor: { writer },
    } = this;
    this.sets = new Dependents(cluster, {
      owner: DEPLOYMENT,
      dependent: REPLICA_SET,
      loop,
      writer,
      selectorOf: ({ spec }) => spec.selector,
    });
    // Recreate waits for pods that no ReplicaSet counts any more.
    cluster.mirror(POD).follow((current, previous) => {
      if (!previous || (current && !hasFinished(current.status))) return;
      const { namespace } = previous.metadata;
      const set = cluster.mirror(REPLICA_SET).get(controllerOf(previous)?.name, namespace);
      const owner = set && sizeOf(set) === 0 ? controllerOf(set) : undefined;
      if (owner?.kind === DEPLOYMENT.kind) loop.add(keyOf(owner.name, namespace));
    });
  }

  private setsOf(deployment: Deployment): Sets {
    return sortSets(deployment, this.sets.of(deployment));
  }

  private async sync(stored: Deployment, key: string): Promise<void> {
    const { writer } = this.actor;
    await this.sets.claim(stored);
    if (isDeleted(stored))
      return void (await writer.setStatus(DEPLOYMENT, stored, countedStatus(stored, this.setsOf(stored))));

    let deployment = await writer.setStatus(DEPLOYMENT, stored, withPause(stored));
    let sets = this.setsOf(deployment);
    const onlyScales = deployment.spec.paused || wasRescaled(deployment, sets);
    if (sets.current) deployment = await this.markCurrent(deployment, sets, sets.current);
    else if (!onlyScales && (isRolling(deployment) || !this.hasOldPods(sets)))
      deployment = await this.createCurrent(deployment, sets);

    sets = this.setsOf(deployment);
    await this.resize(deployment, onlyScales ? rescaledSizes(deployment, sets) : this.nextSizes(deployment, sets));

    sets = this.setsOf(deployment);
    const status = onlyScales ? countedStatus(deployment, sets) : rolloutStatus(deployment, sets);
    if (deployment.spec.paused || isComplete(deployment, status))
      for (const set of expiredSets(deployment, sets)) await writer.delete(REPLICA_SET, set);
    await writer.setStatus(DEPLOYMENT, deployment, status);
    if (!onlyScales) this.loop.after(key, msToDeadline(deployment, status));
  }

  private nextSizes(deployment: Deployment, sets: Sets): Sizes {
    const { current, old } = sets;
    if (!isRolling(deployment) && this.hasOldPods(sets))
      return new Map(old.filter((set) => sizeOf(set) > 0).map((set) => [set, 0]));
    if (!current) return new Map();
    const size = grownSize(deployment, sets);
    if (size !== sizeOf(current)) return new Map([[current, size]]);
    return isRolling(deployment) ? shrunkSizes(deployment, { current, old }) : new Map();
  }

  private hasOldPods({ old }: Sets): boolean {
    const pods = this.cluster.mirror(POD).index(controllerUid);
    return old.some(
      (set) =>
        sizeOf(set) > 0 || set.status.replicas > 0 || pods.get(uidOf(set)).some(({ status }) => !hasFinished(status)),
    );
  }

  private async resize(deployment: Deployment, sizes: Sizes): Promise<void> {
    for (const [set, size] of sizes) {
      const annotated = withAnnotations(set, sizeAnnotations(deployment));
      if (size === sizeOf(set) && (size === 0 || deepEqual(annotated.metadata.annotations, set.metadata.annotations)))
        continue;
      await this.actor.writer.update(REPLICA_SET, { ...annotated, spec: { ...set.spec, replicas: size } });
      this.reportScaling(deployment, set, sizeOf(set), size);
    }
  }

  private reportScaling(deployment: Deployment, set: ReplicaSet, from: number, to: number): void {
    const message = `Scaled ${to > from ? 'up' : 'down'} replica set ${nameOf(set)} from ${from} to ${to}`;
    if (from !== to) this.actor.events.normal(DEPLOYMENT, deployment, 'ScalingReplicaSet', message);
  }

  private async markCurrent(deployment: Deployment, sets: Sets, current: ReplicaSet): Promise<Deployment> {
    const { minReadySeconds } = deployment.spec;
    const marked = withAnnotations(
      { ...current, spec: { ...current.spec, minReadySeconds } },
      currentAnnotations(deployment, sets),
    );
    if (
      minReadySeconds !== current.spec.minReadySeconds ||
      !deepEqual(marked.metadata.annotations, current.metadata.annotations)
    )
      await this.actor.writer.update(REPLICA_SET, marked);
    const found = withProgress(
      deployment,
      'True',
      'FoundNewReplicaSet',
      `Found new replica set ${quote(nameOf(current))}`,
    );
    const status = reportsProgress(deployment) ? deployment.status : found;
    if (revisionOf(deployment) === revisionOf(marked) && status === deployment.status) return deployment;
    return this.setRevision({ ...deployment, status }, marked);
  }

  private async createCurrent(deployment: Deployment, sets: Sets): Promise<Deployment> {
    const { writer, events } = this.actor;
    const set = newSet(deployment, sets);
    try {
      await writer.create(REPLICA_SET, set);
    } catch (error) {
      if (isNamespaceTerminating(error)) return deployment;
      const { status } = deployment;
      const message = `Failed to create new replica set ${quote(nameOf(set))}: ${messageOf(error)}`;
      const isCollision = hasReason(error, 'AlreadyExists');
      if (!isCollision) events.warning(DEPLOYMENT, deployment, 'ReplicaSetCreateError', message);
      await writer.setStatus(
        DEPLOYMENT,
        deployment,
        isCollision
          ? { ...status, collisionCount: (status.collisionCount ?? 0) + 1 }
          : withProgress(deployment, 'False', 'ReplicaSetCreateError', message),
      );
      throw error;
    }
    this.reportScaling(deployment, set, 0, sizeOf(set));
    const status = withProgress(
      deployment,
      'True',
      'NewReplicaSetCreated',
      `Created new replica set ${quote(nameOf(set))}`,
    );
    return this.setRevision({ ...deployment, status }, set);
  }

  /** Through the status, where a change of annotations is no new generation. */
  private setRevision(deployment: Deployment, set: ReplicaSet): Promise<Deployment> {
    return this.actor.writer.update(
      DEPLOYMENT,
      withAnnotations(deployment, { [REVISION]: String(revisionOf(set)) }),
      'status',
    );
  }
}
