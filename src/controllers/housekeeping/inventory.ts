import { rangeOf } from '../../registry/repository.ts';
import type { Resource } from '../../registry/resource.ts';
import type { ResourceTable } from '../../registry/resource-table.ts';
import type { Change, Entry } from '../../storage/entry.ts';

export function entriesIn({ repository }: Resource, namespace = ''): Entry[] {
  const entries: Entry[] = [];
  repository.collection.scan(rangeOf(namespace), Infinity, (entry) => entries.push(entry) > 0);
  return entries;
}

type Listener = (change: Pick<Change, 'collection' | 'key' | 'previous' | 'current'>) => void;

/** Every resource that stores objects, built in or custom, and every change to them. */
export class Inventory {
  /** By collection, each in one of its versions. */
  readonly resources = new Map<string, Resource>();
  private readonly byKind = new Map<string, Resource>();
  private readonly followed = new Set<string>();
  private readonly listeners: Listener[] = [];
  private readonly kindListeners: (() => void)[] = [];

  constructor(private readonly table: ResourceTable) {}

  /** `listener` is called for each object that exists at the start, and then with every change. */
  onChange(listener: Listener): void {
    this.listeners.push(listener);
  }

  onNewKinds(listener: () => void): void {
    this.kindListeners.push(listener);
  }

  start(): void {
    const { table } = this;
    table.onChange((removed, added) => this.replace(removed, added));
    const all = table.groupVersions().flatMap(({ resources }) => resources);
    this.replace(
      [],
      all.map(({ apiVersion, name }) => table.resource(apiVersion, name)),
    );
  }

  ofKind(group: string, kind: string): Resource | undefined {
    return this.byKind.get(`${kind}.${group}`);
  }

  private replace(removed: readonly Resource[], added: readonly Resource[]): void {
    for (const { info, repository } of removed) {
      this.resources.delete(repository.collection.name);
      this.byKind.delete(`${info.kind}.${info.group}`);
    }
    const stored = added.filter(({ info }) => info.storedAs);
    for (const resource of stored) {
      const { apiVersion, group, kind, storedAs } = resource.info;
      const collection = resource.repository.collection.name;
      if (!this.resources.has(collection) || apiVersion === storedAs) this.resources.set(collection, resource);
      this.byKind.set(`${kind}.${group}`, resource);
    }
    for (const resource of stored) {
      const collection = resource.repository.collection.name;
      if (this.followed.size === this.followed.add(collection).size) continue;
      const tell: Listener = (change) => {
        for (const listener of this.listeners) listener(change);
      };
      for (const current of entriesIn(resource)) tell({ collection, key: current.key, previous: undefined, current });
      resource.repository.collection.subscribe(tell);
    }
    for (const listener of this.kindListeners) listener();
  }
}
