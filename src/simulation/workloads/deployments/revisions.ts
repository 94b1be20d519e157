// The ReplicaSet for each template that a Deployment has had, and the numbers by which `kubectl rollout` knows them.
import type { Deployment, ReplicaSet } from '#catalog/types/apps.v1.ts';
import type { PodTemplateSpec } from '#catalog/types/core.v1.ts';
import { deepEqual } from '../../../machinery/json/value.ts';
import type { KubeObject } from '../../../machinery/object.ts';
import { DEPLOYMENT } from '../../kinds.ts';
import { byAge, controlledBy, nameOf } from '../../objects.ts';
import { templateHash } from '../template-hash.ts';
import { DESIRED, grownSize, MAX, maxPods, type Sets, sizeOf } from './sizes.ts';

export const REVISION = 'deployment.kubernetes.io/revision';
const HISTORY = 'deployment.kubernetes.io/revision-history';
const MAX_HISTORY_LENGTH = 2000;
const HASH_LABEL = 'pod-template-hash';
const NOT_COPIED = [
  'kubectl.kubernetes.io/last-applied-configuration',
  'deprecated.deployment.rollback.to',
  REVISION,
  HISTORY,
  DESIRED,
  MAX,
];

export const revisionOf = ({ metadata }: KubeObject): number => Number(metadata.annotations?.[REVISION]) || 0;

const withHash = (template: PodTemplateSpec, hash: string): PodTemplateSpec => ({
  ...template,
  metadata: { ...template.metadata, labels: { ...template.metadata.labels, [HASH_LABEL]: hash } },
});

export function sortSets(deployment: Deployment, owned: readonly ReplicaSet[]): Sets {
  // Times are in whole seconds, and several rollouts fit in one.
  const all = owned.toSorted((a, b) => byAge(a, b) || revisionOf(a) - revisionOf(b));
  const wanted = withHash(deployment.spec.template, '');
  const current = all.find(({ spec }) => deepEqual(withHash(spec.template, ''), wanted));
  return { current, old: all.filter((set) => set !== current) };
}

export const sizeAnnotations = (deployment: Deployment): Record<string, string> => ({
  [DESIRED]: String(sizeOf(deployment)),
  [MAX]: String(maxPods(deployment)),
});

/** Those of the Deployment, and a revision above all the others. A set that is rolled back to remembers its earlier ones. */
export function currentAnnotations(deployment: Deployment, { current, old }: Sets): Record<string, string> {
  const copied = Object.entries(deployment.metadata.annotations ?? {}).filter(([key]) => !NOT_COPIED.includes(key));
  const annotations = { ...current?.metadata.annotations, ...Object.fromEntries(copied) };
  const [had, next] = [current ? revisionOf(current) : 0, Math.max(0, ...old.map(revisionOf)) + 1];
  if (had >= next) return annotations;
  annotations[REVISION] = String(next);
  if (had === 0) return annotations;
  const history = [...(annotations[HISTORY]?.split(',') ?? []), String(had)];
  while (history.join().length > MAX_HISTORY_LENGTH) history.shift();
  return { ...annotations, [HISTORY]: history.join() };
}

export function newSet(deployment: Deployment, sets: Sets): ReplicaSet {
  const { metadata, spec, status } = deployment;
  const hash = templateHash(spec.template, status.collisionCount);
  const template = withHash(spec.template, hash);
  return {
    metadata: {
      name: `${nameOf(deployment).slice(0, 252 - hash.length)}-${hash}`,
      namespace: metadata.namespace,
      labels: template.metadata.labels,
      annotations: { ...currentAnnotations(deployment, sets), ...sizeAnnotations(deployment) },
      ownerReferences: [controlledBy(DEPLOYMENT, deployment)],
    },
    spec: {
      replicas: grownSize(deployment, sets),
      minReadySeconds: spec.minReadySeconds,
      selector: { ...spec.selector, matchLabels: { ...spec.selector?.matchLabels, [HASH_LABEL]: hash } },
      template,
    },
    status: { replicas: 0 },
  };
}

/** The old sets beyond `revisionHistoryLimit` that have no pods. */
export function expiredSets({ spec }: Deployment, { old }: Sets): ReplicaSet[] {
  const kept = old.filter(({ metadata }) => !metadata.deletionTimestamp).sort((a, b) => revisionOf(a) - revisionOf(b));
  return kept
    .slice(0, Math.max(kept.length - (spec.revisionHistoryLimit ?? Infinity), 0))
    .filter(
      (set) =>
        sizeOf(set) === 0 && set.status.replicas === 0 && set.status.observedGeneration === set.metadata.generation,
    );
}
