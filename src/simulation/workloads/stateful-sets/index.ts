// Keeps a StatefulSet's numbered pods, each with its claims.
import type { StatefulSet, StatefulSetStatus } from '#catalog/types/apps.v1.ts';
import type { Pod } from '#catalog/types/core.v1.ts';
import { messageOf } from '../../../machinery/errors/status-error.ts';
import { deepEqual } from '../../../machinery/json/value.ts';
import { keyOf } from '../../../registry/repository.ts';
import { CLAIM, POD, STATEFUL_SET } from '../../kinds.ts';
import { countOf, isDeleted, nameOf, withMetadata } from '../../objects.ts';
import { Availability, isReady } from '../../pods.ts';
import type { Actor, Cluster } from '../../runtime/cluster.ts';
import { Dependents } from '../../runtime/dependents.ts';
import type { Loop } from '../../runtime/loop.ts';
import { inBatches } from '../../runtime/writer.ts';
import { History, templateIn } from '../history.ts';
import { refusalOf } from '../pod-control.ts';
import {
  claimOwners,
  claimsAt,
  firstOrdinal,
  isWanted,
  NAME_LABEL,
  ordinalOf,
  podAt,
  type Revision,
  revisionOf,
} from './members.ts';
import { planFor } from './plan.ts';

/** `current` is what the pods had before the update to `latest` began. */
interface Revisions {
  readonly current: Revision;
  readonly latest: Revision;
}

function statusOf(
  set: StatefulSet,
  pods: readonly Pod[],
  { current, latest }: Revisions,
  availability: Availability,
): StatefulSetStatus {
  const { replicas = 1, updateStrategy } = set.spec;
  const ready = pods.filter((pod) => pod.status.phase === 'Running' && isReady(pod));
  const countAt = ({ name }: Revision): number => countOf(pods, (pod) => !isDeleted(pod) && revisionOf(pod) === name);
  const hasRolled = updateStrategy.type === 'RollingUpdate' && countAt(latest) >= replicas && ready.length >= replicas;
  return {
    observedGeneration: set.metadata.generation,
    replicas: pods.length,
    readyReplicas: ready.length,
    availableReplicas: countOf(ready, availability.has),
    currentReplicas: countAt(hasRolled ? latest : current),
    updatedReplicas: countAt(latest),
    currentRevision: (hasRolled ? latest : current).name,
    updateRevision: latest.name,
    collisionCount: set.status.collisionCount ?? 0,
  };
}

export class StatefulSetController {
  private readonly actor: Actor;
  private readonly loop: Loop;
  private readonly pods: Dependents<StatefulSet, Pod>;
  private readonly history: History<StatefulSet>;

  constructor(private readonly cluster: Cluster) {
    this.actor = cluster.actor('statefulset-controller');
    this.loop = cluster.loopOver(STATEFUL_SET, (set, key) => this.sync(set, key));
    const {
      loop,
      actor: { writer },
    } = this;
    this.history = new History(cluster, STATEFUL_SET, loop, writer, 'controller.kubernetes.io/hash');
    this.pods = new Dependents(cluster, {
      ...{ owner: STATEFUL_SET, dependent: POD, loop, writer },
      selectorOf: ({ spec }) => spec.selector,
      belongs: (set, pod) => ordinalOf(set, pod) >= 0,
    });
    // A pod may be waiting for the claim of an earlier one to go.
    const byClaimPrefix = cluster
      .mirror(STATEFUL_SET)
      .index((set) =>
        (set.spec.volumeClaimTemplates ?? []).map((template) =>
          keyOf(`${nameOf(template)}-${nameOf(set)}`, set.metadata.namespace),
        ),
      );
    cluster.mirror(CLAIM).follow((current, _, key) => {
      if (!current) loop.addAll(byClaimPrefix.keys(key.replace(/-\d+$/, '')));
    });
  }

  private async sync(set: StatefulSet, key: string): Promise<void> {
    await this.pods.claim(set);
    const refusal = await refusalOf(this.syncPods(set, key));
    if (refusal) throw refusal;
  }

  private async syncPods(set: StatefulSet, key: string): Promise<void> {
    const newest = await this.history.latest(set);
    if (!newest) return;
    const latest = { name: nameOf(newest), template: set.spec.template };
    const stored = this.history.of(set).find((each) => nameOf(each) === set.status.currentRevision);
    const template = stored && templateIn(stored);
    const revisions = { latest, current: template ? { name: nameOf(stored), template } : latest };
    const availability = new Availability(set.spec.minReadySeconds);
    const refusal = isDeleted(set) ? undefined : await refusalOf(this.advance(set, revisions, availability));

    const pods = this.pods.of(set);
    await this.actor.writer.setStatus(STATEFUL_SET, set, statusOf(set, pods, revisions, availability));
    const used = new Set([latest.name, revisions.current.name, ...pods.map(revisionOf)]);
    const unused = this.history.of(set).filter((each) => !used.has(nameOf(each)));
    const { revisionHistoryLimit: limit = 10 } = set.spec;
    if (limit >= 0) await this.history.delete(unused.slice(0, Math.max(unused.length - limit, 0)));
    this.loop.after(key, availability.nextInMs);
    if (refusal) throw refusal;
  }

  private async advance(set: StatefulSet, { current, latest }: Revisions, availability: Availability): Promise<void> {
    const { writer } = this.actor;
    for (const pod of this.pods.of(set))
      if (pod.status.phase === 'Pending' && isWanted(set, ordinalOf(set, pod))) await this.createClaims(set, pod);
    const { create, remove, reached } = planFor(set, this.pods.of(set), latest.name, availability.has);
    for (const pod of reached) if (!isDeleted(pod)) await this.mend(set, pod);
    const { type, rollingUpdate } = set.spec.updateStrategy;
    const kept =
      rollingUpdate?.partition ?? (type === 'RollingUpdate' && !rollingUpdate ? set.status.currentReplicas : 0) ?? 0;
    await inBatches(create, (ordinal) =>
      this.createPod(set, ordinal, ordinal < firstOrdinal(set) + kept ? current : latest),
    );
    await inBatches(remove, (pod) => this.report(set, 'Delete', `Pod ${nameOf(pod)}`, writer.delete(POD, pod)));
  }

  private async createPod(set: StatefulSet, ordinal: number, revision: Revision): Promise<void> {
    const pod = podAt(set, ordinal, revision);
    const claims = claimsAt(set, ordinal).flatMap(
      ({ metadata }) => this.cluster.mirror(CLAIM).get(metadata.name, metadata.namespace) ?? [],
    );
    const isLeaving = claims.some(
      (claim) =>
        isDeleted(claim) ||
        claim.metadata.ownerReferences?.some(({ kind, name }) => kind === POD.kind && name === nameOf(pod)),
    );
    if (isLeaving) return;
    await this.createClaims(set, pod);
    await this.report(set, 'Create', `Pod ${nameOf(pod)}`, this.actor.writer.create(POD, pod));
  }

  private async createClaims(set: StatefulSet, pod: Pod): Promise<void> {
    for (const claim of claimsAt(set, ordinalOf(set, pod))) {
      if (this.cluster.mirror(CLAIM).get(claim.metadata.name, claim.metadata.namespace)) continue;
      const creating = this.actor.writer.create(
        CLAIM,
        withMetadata(claim, { ownerReferences: claimOwners(set, pod, claim) }),
      );
      await this.report(set, 'Create', `Claim ${nameOf(claim)} Pod ${nameOf(pod)}`, creating);
    }
  }

  /** Gives a pod back its label, and its claims the owners that the retention policy asks for. */
  private async mend(set: StatefulSet, pod: Pod): Promise<void> {
    const { writer } = this.actor;
    const { labels } = pod.metadata;
    const ordinal = ordinalOf(set, pod);
    if (labels?.[NAME_LABEL] !== nameOf(pod))
      await writer.update(POD, withMetadata(pod, { labels: { ...labels, [NAME_LABEL]: nameOf(pod) } }));
    for (const { metadata } of claimsAt(set, ordinal)) {
      const claim = this.cluster.mirror(CLAIM).get(metadata.name, metadata.namespace);
      const ownerReferences = claim && claimOwners(set, pod, claim);
      if (claim && !deepEqual(ownerReferences, claim.metadata.ownerReferences ?? []))
        await writer.edit(CLAIM, claim, (live) => withMetadata(live, { ownerReferences }));
    }
  }

  private async report(set: StatefulSet, verb: string, what: string, work: Promise<unknown>): Promise<void> {
    const { events } = this.actor;
    const action = `${verb.toLowerCase()} ${what} in StatefulSet ${nameOf(set)}`;
    try {
      await work;
      events.normal(STATEFUL_SET, set, `Successful${verb}`, `${action} successful`);
    } catch (error) {
      events.warning(STATEFUL_SET, set, `Failed${verb}`, `${action} failed error: ${messageOf(error)}`);
      throw error;
    }
  }
}
