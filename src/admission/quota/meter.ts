import type { ScopedResourceSelectorRequirement } from '#catalog/types/core.v1.ts';
import type { Amounts } from '../../kind-helpers/pod-resources.ts';
import type { KubeObject } from '../../machinery/object.ts';

export type Scope = ScopedResourceSelectorRequirement;

/** What quotas count of one resource, besides `count/` and its name. */
export interface Meter<T extends KubeObject> {
  /** Whether a name in a quota's `hard` is about this resource. */
  counts(name: string): boolean;
  usage(object: T): Amounts;
  /** Absent: a quota with a scope is never about this resource. */
  isIn?(object: T, scope: Scope): boolean;
  /** What the object must state, and does not, for `names` to be counted. */
  omissions?(object: T, names: readonly string[]): string | undefined;
  /** By default every update is. */
  isCharged?(object: T, old: T, subresource: string): boolean;
}

/** For a scope that selects by the name of a class. */
export function selectsClass({ operator, values = [] }: Scope, name: string | undefined): boolean {
  if (operator === 'Exists' || operator === 'DoesNotExist') return Boolean(name) === (operator === 'Exists');
  return Boolean(name && values.includes(name)) === (operator === 'In');
}
