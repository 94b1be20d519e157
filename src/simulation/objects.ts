// Small facts about any object.
import type { ObjectReference } from '#catalog/types/core.v1.ts';
import type { ObjectMeta, OwnerReference } from '#catalog/types/meta.v1.ts';
import type { KubeObject } from '../machinery/object.ts';
import { compareText } from '../machinery/text-order.ts';
import { keyOf } from '../registry/repository.ts';
import type { Kind } from './kinds.ts';

export const nameOf = ({ metadata }: KubeObject): string => metadata.name ?? '';
export const uidOf = ({ metadata }: KubeObject): string => metadata.uid ?? '';
export const keyFor = ({ metadata }: KubeObject): string => keyOf(metadata.name ?? '', metadata.namespace);
export const isDeleted = ({ metadata }: KubeObject): boolean => metadata.deletionTimestamp !== undefined;

/** In milliseconds since 1970, or 0 for no time. */
export const timeOf = (text: string | null | undefined): number => (text ? Date.parse(text) : 0);

export const byAge = (a: KubeObject, b: KubeObject): number =>
  compareText(a.metadata.creationTimestamp, b.metadata.creationTimestamp);

export const controllerOf = ({ metadata }: KubeObject): OwnerReference | undefined =>
  metadata.ownerReferences?.find(({ controller }) => controller);

export const controlledBy = ({ apiVersion, kind }: Kind, owner: KubeObject): OwnerReference => ({
  apiVersion,
  kind,
  name: nameOf(owner),
  uid: uidOf(owner),
  controller: true,
  blockOwnerDeletion: true,
});

export function referenceTo({ apiVersion, kind }: Kind, { metadata }: KubeObject): ObjectReference {
  const { namespace, name, uid, resourceVersion } = metadata;
  return { apiVersion, kind, namespace, name, uid, resourceVersion };
}

export const withMetadata = <T extends KubeObject>(object: T, change: ObjectMeta): T => ({
  ...object,
  metadata: { ...object.metadata, ...change },
});

export const withAnnotations = <T extends KubeObject>(object: T, annotations: Record<string, string>): T =>
  withMetadata(object, { annotations: { ...object.metadata.annotations, ...annotations } });

/** A number, or a percentage of `total`. */
export const scaled = (amount: number | string | undefined, total: number, round: (exact: number) => number): number =>
  typeof amount === 'string' ? round((Number.parseInt(amount, 10) * total) / 100) : (amount ?? 0);

export const countOf = <T>(items: readonly T[], counts: (item: T) => unknown): number =>
  sumOf(items, (item) => (counts(item) ? 1 : 0));

export function sumOf<T>(items: readonly T[], amountOf: (item: T) => number | undefined): number {
  let sum = 0;
  for (const item of items) sum += amountOf(item) ?? 0;
  return sum;
}

export function groupBy<T, K>(items: Iterable<T>, groupOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const group = groupOf(item);
    if (!groups.get(group)?.push(item)) groups.set(group, [item]);
  }
  return groups;
}
