// How many replicas each of a Deployment's ReplicaSets is to have next. These functions write nothing.
import type { Deployment, ReplicaSet } from '#catalog/types/apps.v1.ts';
import { scaled, sumOf } from '../../objects.ts';

export const DESIRED = 'deployment.kubernetes.io/desired-replicas';
export const MAX = 'deployment.kubernetes.io/max-replicas';

/** A Deployment's ReplicaSets. */
export interface Sets {
  /** The one with its template. */
  readonly current: ReplicaSet | undefined;
  /** The oldest first. */
  readonly old: readonly ReplicaSet[];
}

export type Sizes = Map<ReplicaSet, number>;

export const sizeOf = ({ spec }: Deployment | ReplicaSet): number => spec.replicas ?? 1;
export const availableIn = ({ status }: ReplicaSet): number => status.availableReplicas ?? 0;
export const allOf = ({ current, old }: Sets): readonly ReplicaSet[] => (current ? [...old, current] : old);
export const isRolling = ({ spec }: Deployment): boolean => spec.strategy.type === 'RollingUpdate';

const isUsed = (set: ReplicaSet): boolean => sizeOf(set) > 0;
const annotated = ({ metadata }: ReplicaSet, key: string): number => Number(metadata.annotations?.[key]);

const maxSurge = (deployment: Deployment): number =>
  isRolling(deployment) ? scaled(deployment.spec.strategy.rollingUpdate?.maxSurge, sizeOf(deployment), Math.ceil) : 0;

export const maxPods = (deployment: Deployment): number => sizeOf(deployment) + maxSurge(deployment);

export function minAvailable(deployment: Deployment): number {
  const size = sizeOf(deployment);
  if (!isRolling(deployment)) return size;
  const unavailable = scaled(deployment.spec.strategy.rollingUpdate?.maxUnavailable, size, Math.floor);
  // Rounding may have made both limits zero, and then nothing could move.
  return Math.max(size - (unavailable || Number(maxSurge(deployment) === 0)), 0);
}

/** The size to which the current set may grow now. */
export function grownSize(deployment: Deployment, sets: Sets): number {
  const [wanted, size] = [sizeOf(deployment), sets.current ? sizeOf(sets.current) : 0];
  if (!isRolling(deployment) || size >= wanted) return wanted;
  return Math.min(size + Math.max(maxPods(deployment) - sumOf(allOf(sets), sizeOf), 0), wanted);
}

/** Shrinks the old sets as far as availability allows: first by pods that are not available, which cost none. */
export function shrunkSizes(deployment: Deployment, sets: Sets & { current: ReplicaSet }): Sizes {
  const all = allOf(sets);
  const least = minAvailable(deployment);
  const sizes: Sizes = new Map(sets.old.filter(isUsed).map((set) => [set, sizeOf(set)]));
  function shrink(allowance: number, floorOf: (set: ReplicaSet) => number): void {
    let left = allowance;
    for (const [set, size] of sizes) {
      const taken = Math.max(Math.min(left, size - floorOf(set)), 0);
      sizes.set(set, size - taken);
      left -= taken;
    }
  }
  const spare = sumOf(all, sizeOf) - least - (sizeOf(sets.current) - availableIn(sets.current));
  if (spare <= 0 || all.some((set) => availableIn(set) > sizeOf(set))) return new Map();
  shrink(spare, availableIn);
  shrink(sumOf(all, availableIn) - least, () => 0);
  return new Map([...sizes].filter(([set, size]) => size !== sizeOf(set)));
}

/** Whether `spec.replicas` has changed since the sets were last sized. */
export const wasRescaled = (deployment: Deployment, sets: Sets): boolean =>
  allOf(sets).some(
    (set) => isUsed(set) && annotated(set, DESIRED) >= 0 && annotated(set, DESIRED) !== sizeOf(deployment),
  );

/** Follows `spec.replicas` without moving a rollout on. */
export function rescaledSizes(deployment: Deployment, sets: Sets): Sizes {
  const { current, old } = sets;
  const wanted = sizeOf(deployment);
  const used = allOf(sets).filter(isUsed);
  if (used.length <= 1) {
    const only = used[0] ?? current ?? old.at(-1);
    return new Map(only ? [[only, wanted]] : []);
  }
  if (current && [sizeOf(current), annotated(current, DESIRED), availableIn(current)].every((each) => each === wanted))
    return new Map(old.filter(isUsed).map((set) => [set, 0]));
  return isRolling(deployment) ? proportionalSizes(deployment, used) : new Map();
}

function proportionalSizes(deployment: Deployment, used: readonly ReplicaSet[]): Sizes {
  const most = sizeOf(deployment) > 0 ? maxPods(deployment) : 0;
  const change = most - sumOf(used, sizeOf);
  // The largest first. Of equals, the newer grows and the older shrinks.
  const ordered = (change > 0 ? used.toReversed() : used).toSorted((a, b) => sizeOf(b) - sizeOf(a));
  const sizes: Sizes = new Map();
  let left = change;
  for (const set of ordered) {
    const mostBefore = annotated(set, MAX) || deployment.status.replicas;
    const share = mostBefore || most === 0 ? Math.round((sizeOf(set) * most) / (mostBefore || 1)) - sizeOf(set) : 0;
    const step = left === 0 ? 0 : change > 0 ? Math.min(share, left) : Math.max(share, left);
    sizes.set(set, sizeOf(set) + step);
    left -= step;
  }
  const [largest] = ordered;
  if (largest) sizes.set(largest, Math.max((sizes.get(largest) ?? 0) + left, 0));
  return sizes;
}
