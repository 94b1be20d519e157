import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import { FOREGROUND_DELETION, ORPHAN } from '../../machinery/validation/metadata.ts';

/** What garbage collection needs of an object that has owners or is being deleted. */
export interface Node extends Pick<ObjectMeta, 'uid' | 'ownerReferences' | 'deletionTimestamp' | 'finalizers'> {
  readonly collection: string;
  readonly key: string;
}

export const idOf = ({ collection, key }: Pick<Node, 'collection' | 'key'>): string => `${collection}\n${key}`;

const isHeldBy = (finalizer: string, { deletionTimestamp, finalizers }: ObjectMeta): boolean =>
  deletionTimestamp !== undefined && (finalizers?.includes(finalizer) ?? false);

export const waitsForDependents = (metadata: ObjectMeta): boolean => isHeldBy(FOREGROUND_DELETION, metadata);
export const isOrphaning = (metadata: ObjectMeta): boolean => isHeldBy(ORPHAN, metadata);

export class OwnerGraph {
  readonly byId = new Map<string, Node>();
  private readonly byUid = new Map<string | undefined, Node>();
  private readonly byOwner = new Map<string | undefined, Set<Node>>();

  withUid(uid: string): Node | undefined {
    return this.byUid.get(uid);
  }

  dependentsOf(uid: string | undefined): ReadonlySet<Node> {
    return this.byOwner.get(uid) ?? new Set();
  }

  add(node: Node): void {
    this.byId.set(idOf(node), node);
    this.byUid.set(node.uid, node);
    for (const { uid } of node.ownerReferences ?? [])
      this.byOwner.set(uid, (this.byOwner.get(uid) ?? new Set()).add(node));
  }

  remove(node: Node): void {
    this.byId.delete(idOf(node));
    this.byUid.delete(node.uid);
    for (const { uid } of node.ownerReferences ?? []) {
      const dependents = this.byOwner.get(uid);
      dependents?.delete(node);
      if (dependents?.size === 0) this.byOwner.delete(uid);
    }
  }
}
