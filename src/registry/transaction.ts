import type { Context } from '../contracts/context.ts';
import type { Placing, Transaction, View } from '../contracts/views.ts';
import { NotYet } from '../machinery/errors/not-yet.ts';
import type { Eventually, KubeObject } from '../machinery/object.ts';
import type { Collection } from '../storage/collection.ts';
import type { Change, Entry } from '../storage/entry.ts';
import type { Mutation, Store } from '../storage/store.ts';
import { giveIdentity, keyOf, type Repository } from './repository.ts';

/** The mutations that one attempt at a write gathers. */
export class StoreTransaction implements Transaction {
  private readonly mutations: Mutation[] = [];

  constructor(
    private readonly store: Store,
    private readonly context: Context,
  ) {}

  read<T extends KubeObject>(view: View<T>, name: string, namespace?: string): T | undefined {
    const { collection } = view as Repository<T>;
    const key = keyOf(name, namespace);
    if (this.indexOf(collection, key) < 0)
      this.mutations.push({ collection, key, expected: collection.get(key), action: 'keep' });
    return view.get(name, namespace);
  }

  awaitWrite(view: View<KubeObject>, name: string, namespace?: string): void {
    const pending = this.store.pending((view as Repository).collection, keyOf(name, namespace));
    if (pending) throw new NotYet(() => pending);
  }

  put<T extends KubeObject>(view: View<T>, object: T, placing: Placing = {}): void {
    const repository = view as Repository<T>;
    const stored = { ...object, metadata: { ...object.metadata } };
    if (!stored.metadata.uid) giveIdentity(stored);
    const key = placing.key ?? keyOf(object.metadata.name ?? '', object.metadata.namespace);
    this.add(repository.collection, key, repository.collection.get(key), repository.encode(stored, placing.ttlMs));
  }

  delete(view: View<KubeObject>, name: string, namespace?: string): void {
    const { collection } = view as Repository;
    const key = keyOf(name, namespace);
    const expected = collection.get(key);
    this.add(collection, key, expected, expected ? 'delete' : 'keep');
  }

  /** A later action on a key takes the place of an earlier one, and expects what that one did. */
  add(collection: Collection, key: string, expected: Entry | undefined, action: Mutation['action']): void {
    const index = this.indexOf(collection, key);
    const earlier = this.mutations[index];
    if (earlier) this.mutations[index] = { ...earlier, action };
    else this.mutations.push({ collection, key, expected, action });
  }

  /** `undefined` if something has changed since it was read. Throws a 504 if the request has been given up. */
  commit(): Promise<Change[] | undefined> {
    this.context.throwIfCancelled();
    return this.store.commit(this.mutations, this.context.deadline);
  }

  private indexOf(collection: Collection, key: string): number {
    return this.mutations.findIndex((mutation) => mutation.key === key && mutation.collection === collection);
  }
}

/** Repeats `attempt` until it gives a result, or the request is cancelled. */
export async function untilCommitted<R>(
  context: Context,
  attempt: (isFirst: boolean) => Eventually<R | undefined>,
): Promise<R> {
  for (let isFirst = true; ; isFirst = false) {
    try {
      const result = await attempt(isFirst);
      if (result !== undefined) return result;
    } catch (error) {
      if (!(error instanceof NotYet)) throw error;
      await error.fetch(context.signal);
    }
    context.throwIfCancelled();
  }
}
