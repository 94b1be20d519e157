// Deletes what has lost all its owners, and carries out the policies Foreground and Orphan.
import type { ObjectMeta, OwnerReference } from '#catalog/types/meta.v1.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { groupOf } from '../../machinery/object.ts';
import { FOREGROUND_DELETION, ORPHAN } from '../../machinery/validation/metadata.ts';
import { metadataOf } from '../../registry/entry-metadata.ts';
import { keyOf, splitKey } from '../../registry/repository.ts';
import { WorkQueue } from '../../registry/work-queue.ts';
import type { Entry } from '../../storage/entry.ts';
import { idOf, isOrphaning, type Node, OwnerGraph, waitsForDependents } from './owner-graph.ts';
import type { HousekeepingParts } from './parts.ts';

/** Only a few objects have either, and looking for the words is far quicker than decoding. */
const mayMatter = ({ bytes }: Entry): boolean =>
  bytes.includes('"ownerReferences"') || bytes.includes('"deletionTimestamp"');

const [METADATA, MANAGED_FIELDS] = [Buffer.from('"metadata":{'), Buffer.from(',"managedFields":[')];

/**
 * Pods are most of what has owners, and each change of status comes here. Their metadata ends with `managedFields`, and
 * to parse only what is before those saves about 6% of the benchmark `cluster`.
 */
function metadataIn(collection: string, entry: Entry): ObjectMeta {
  const { bytes } = entry;
  const end = collection === 'pods' ? bytes.indexOf(MANAGED_FIELDS) : -1;
  // Those of an ephemeral volume's template could be the first.
  if (end < 0 || bytes.lastIndexOf(METADATA, end) !== bytes.indexOf(METADATA)) return metadataOf(entry);
  return JSON.parse(`${bytes.toString('utf8', bytes.indexOf(METADATA) + METADATA.length - 1, end)}}`);
}

const blocks = ({ ownerReferences }: Node, owner: Node): boolean =>
  ownerReferences?.some(({ uid, blockOwnerDeletion }) => uid === owner.uid && blockOwnerDeletion) ?? false;

export class GarbageCollector {
  private readonly graph = new OwnerGraph();
  private readonly queue: WorkQueue;
  /** They name an owner of a kind that is not served. That is never taken for an owner that is gone. */
  private readonly undecided = new Set<string>();

  constructor(private readonly parts: HousekeepingParts) {
    const { inventory, context } = parts;
    this.queue = new WorkQueue('collect garbage', context, (id) => this.visit(id));
    inventory.onChange(({ collection, key, previous, current }) => {
      if (collection !== 'events') this.track(collection, key, previous, current);
    });
    inventory.onNewKinds(() => {
      for (const id of this.undecided) this.queue.add(id);
    });
  }

  private track(collection: string, key: string, previous: Entry | undefined, current: Entry | undefined): void {
    const { graph } = this;
    const before = graph.byId.get(idOf({ collection, key }));
    if (before) graph.remove(before);
    const { uid, ownerReferences, deletionTimestamp, finalizers } =
      current && mayMatter(current) ? metadataIn(collection, current) : ({} as ObjectMeta);
    const node =
      ownerReferences || deletionTimestamp
        ? { collection, key, uid, ownerReferences, deletionTimestamp, finalizers }
        : undefined;
    if (node) graph.add(node);
    if (previous && !current && graph.byId.size > 0) this.revisit(graph.dependentsOf(metadataOf(previous).uid));
    if (deepEqual(before, node)) return;

    if (node) this.revisit([node]);
    if (node && waitsForDependents(node) && !(before && waitsForDependents(before)))
      this.revisit(graph.dependentsOf(uid));
    const formerOwners = (before?.ownerReferences ?? []).flatMap((owner) => graph.withUid(owner.uid) ?? []);
    this.revisit(formerOwners.filter(waitsForDependents));
  }

  private revisit(nodes: Iterable<Node>): void {
    for (const node of nodes) this.queue.add(idOf(node));
  }

  private async visit(id: string): Promise<void> {
    this.undecided.delete(id);
    const node = this.graph.byId.get(id);
    if (!node) return;
    if (!node.deletionTimestamp) return this.judge(node);
    const dependents = this.graph.dependentsOf(node.uid);
    if (isOrphaning(node)) {
      for (const dependent of [...dependents]) await this.dropOwners(dependent, ({ uid }) => uid === node.uid);
      return this.release(node, ORPHAN);
    }
    if (!waitsForDependents(node)) return;
    for (const dependent of dependents) if (blocks(dependent, node)) return;
    await this.release(node, FOREGROUND_DELETION);
  }

  private async judge(node: Node): Promise<void> {
    // Another server may only just have made the owner.
    if (node.ownerReferences?.some((owner) => this.stateOf(owner, node) === 'gone'))
      await this.parts.env.views.catchUp();
    const states = new Map(node.ownerReferences?.map((owner) => [owner.uid, this.stateOf(owner, node)]));
    const found = new Set(states.values());
    if (found.has('unknown')) return void this.undecided.add(idOf(node));
    if (found.has('there'))
      return found.size > 1 ? this.dropOwners(node, ({ uid }) => (states.get(uid) ?? 'there') !== 'there') : undefined;

    const dependents = [...this.graph.dependentsOf(node.uid)];
    if (!found.has('waiting') || dependents.length === 0) {
      const policy = node.finalizers?.find((each) => each === ORPHAN || each === FOREGROUND_DELETION);
      return this.delete(node, policy === ORPHAN ? 'Orphan' : policy ? 'Foreground' : 'Background');
    }
    // Owners in a circle would wait for each other for ever.
    if (
      dependents.some(waitsForDependents) &&
      node.ownerReferences?.some(({ blockOwnerDeletion }) => blockOwnerDeletion)
    ) {
      return this.edit(node, (metadata) => {
        for (const owner of metadata.ownerReferences ?? []) owner.blockOwnerDeletion &&= false;
      });
    }
    await this.delete(node, 'Foreground');
  }

  private stateOf(
    { apiVersion, kind, name, uid }: OwnerReference,
    dependent: Node,
  ): 'there' | 'waiting' | 'gone' | 'unknown' {
    const resource = this.parts.inventory.ofKind(groupOf(apiVersion), kind);
    const { namespace } = splitKey(dependent.key);
    if (!resource || (resource.info.namespaced && !namespace)) return 'unknown';
    const entry = resource.repository.collection.get(keyOf(name, resource.info.namespaced ? namespace : ''));
    const owner = entry && metadataOf(entry);
    if (owner?.uid !== uid) return 'gone';
    return waitsForDependents(owner) ? 'waiting' : 'there';
  }

  private dropOwners(node: Node, isDropped: (owner: OwnerReference) => boolean): Promise<void> {
    return this.edit(node, (metadata) => {
      metadata.ownerReferences = metadata.ownerReferences?.filter((owner) => !isDropped(owner));
    });
  }

  private release(node: Node, finalizer: string): Promise<void> {
    return this.edit(node, (metadata) => {
      metadata.finalizers = metadata.finalizers?.filter((each) => each !== finalizer);
    });
  }

  private async edit({ collection, key, uid }: Node, change: (metadata: ObjectMeta) => void): Promise<void> {
    const { env, inventory } = this.parts;
    const info = inventory.resources.get(collection)?.info;
    if (info)
      await env.client.edit(
        info.apiVersion,
        info.name,
        splitKey(key),
        ({ metadata }) => metadata.uid === uid && change(metadata),
      );
  }

  /** Only if it is as it was judged, since it may have been adopted meanwhile. */
  private async delete(node: Node, propagationPolicy: string): Promise<void> {
    const { env, inventory } = this.parts;
    const resource = inventory.resources.get(node.collection);
    const entry = resource?.repository.collection.get(node.key);
    if (!resource || !entry || !deepEqual(this.graph.byId.get(idOf(node)), node)) return;
    const { name, namespace } = splitKey(node.key);
    const preconditions = { uid: node.uid, resourceVersion: String(entry.revision) };
    await env.client.delete(resource.info.apiVersion, resource.info.name, name, namespace, {
      propagationPolicy,
      preconditions,
    });
  }
}
