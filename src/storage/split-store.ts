import type { Eventually } from '../machinery/object.ts';
import type { Collection } from './collection.ts';
import type { Change, Draft, Entry } from './entry.ts';
import type { Mutation, Store } from './store.ts';

/** A store that keeps some collections in other stores, as Events often are. */
export class SplitStore implements Store {
  readonly isShared = true;
  private readonly all: readonly Store[];

  constructor(
    private readonly main: Store,
    private readonly others: ReadonlyMap<string, Store>,
  ) {
    this.all = [...new Set([main, ...others.values()])];
  }

  get revision(): number {
    return this.main.revision;
  }

  get isAtomic(): boolean {
    return this.all.every((store) => store.isAtomic);
  }

  get problem(): string | undefined {
    return this.main.problem;
  }

  collection(name: string): Collection {
    return this.storeOf({ name }).collection(name);
  }

  collections(): Iterable<Collection> {
    return this.all.flatMap((store) => [...store.collections()].filter((each) => this.collection(each.name) === each));
  }

  catchUp(deadline: number): Promise<void> | undefined {
    return this.main.catchUp(deadline);
  }

  pending(collection: Collection, key: string): Promise<void> | undefined {
    return this.storeOf(collection).pending(collection, key);
  }

  /**
   * No transaction spans two stores. The object's own write is the last mutation, and goes last: so a quota may be
   * charged for an object that then fails, as in kube-apiserver, and never the reverse. Elsewhere, what was only read is
   * checked against memory.
   */
  async commit(mutations: readonly Mutation[], deadline: number): Promise<Change[] | undefined> {
    if (mutations.some(({ collection, key, expected }) => collection.get(key) !== expected)) return undefined;
    const writtenTo = mutations
      .filter(({ action }) => action !== 'keep')
      .map(({ collection }) => this.storeOf(collection));
    const changes: Change[] = [];
    for (const store of [...new Set(writtenTo.reverse())].reverse()) {
      const made = await store.commit(
        mutations.filter(({ collection }) => this.storeOf(collection) === store),
        deadline,
      );
      if (!made) return undefined;
      changes.push(...made);
    }
    return changes;
  }

  isStoredAs(collection: Collection, entry: Entry, draft: Draft, deadline: number): Eventually<boolean> {
    return collection.store.isStoredAs(collection, entry, draft, deadline);
  }

  compact(revision: number): void {
    this.main.compact(revision);
  }

  async close(): Promise<void> {
    await Promise.all(this.all.map((store) => store.close()));
  }

  private storeOf({ name }: { name: string }): Store {
    return this.others.get(name) ?? this.main;
  }
}
