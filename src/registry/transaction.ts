import { setImmediate } from 'node:timers/promises';
import type { Context } from '../contracts/context.ts';
import type { Amendment, Placing, Transaction, View } from '../contracts/views.ts';
import { NotYet } from '../machinery/errors/not-yet.ts';
import type { KubeObject } from '../machinery/object.ts';
import { ShortLivedMap } from '../machinery/short-lived-map.ts';
import type { Collection } from '../storage/collection.ts';
import type { Change, Entry } from '../storage/entry.ts';
import type { Mutation, Store } from '../storage/store.ts';
import { type Amended, amendment, CommitInOrder } from './commit-in-order.ts';
import { giveIdentity, keyOf, type Repository } from './repository.ts';

/** By collection and namespace, the end of the line of those who amend there. */
const LINES = new WeakMap<Collection, ShortLivedMap<string, Promise<unknown>>>();

/** One after the other, since all but one of those who committed together would only have to try again. */
function inLine<R>({ repository: { collection }, namespace }: Amended, work: () => Promise<R>): Promise<R> {
  const lines = LINES.get(collection) ?? new ShortLivedMap<string, Promise<unknown>>();
  const result = lines.get(namespace)?.then(work) ?? work();
  const leave = (): boolean => lines.get(namespace) === end && lines.delete(namespace);
  const end: Promise<unknown> = result.then(leave, leave);
  lines.set(namespace, end);
  LINES.set(collection, lines);
  return result;
}

/** The mutations that one attempt at a write gathers. */
export class StoreTransaction implements Transaction {
  private readonly mutations: Mutation[] = [];
  private amended: Amended[] | undefined;
  /** Those that `put` or `delete` has written to. */
  private repositories: Map<Collection, Repository> | undefined;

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
    if (pending !== undefined) throw new NotYet(() => pending);
  }

  put<T extends KubeObject>(view: View<T>, object: T, placing: Placing = {}): void {
    const repository = view as Repository<T>;
    const stored = { ...object, metadata: { ...object.metadata } };
    if (!stored.metadata.uid) giveIdentity(stored);
    const key = placing.key ?? keyOf(object.metadata.name ?? '', object.metadata.namespace);
    this.write(view, key, repository.encode(stored, placing.ttlMs));
  }

  amend<T extends KubeObject>(view: View<T>, name: string, namespace: string, change: Amendment<T>): void {
    this.amended ??= [];
    this.amended.push({ repository: view, name, namespace, change } as unknown as Amended);
  }

  delete(view: View<KubeObject>, name: string, namespace?: string): void {
    this.write(view, keyOf(name, namespace), view.has(name, namespace) ? 'delete' : 'keep');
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
    const { amended } = this;
    if (!amended)
      return this.store.isAtomic ? this.store.commit(this.mutations, this.context.deadline) : this.commitInOrder([]);
    return inLine(amended.at(-1) as Amended, () =>
      this.store.isAtomic ? this.commitWith(amended) : this.commitInOrder(amended),
    );
  }

  private async commitInOrder(amended: readonly Amended[]): Promise<Change[] | undefined> {
    this.context.throwIfCancelled();
    const repositoryOf = (collection: Collection): Repository => this.repositories?.get(collection) as Repository;
    return new CommitInOrder(this.store, repositoryOf, this.context.deadline).run(this.mutations, amended);
  }

  private async commitWith(amended: readonly Amended[]): Promise<Change[] | undefined> {
    const { store, context, mutations } = this;
    while (mutations.every(({ collection, key, expected }) => collection.get(key) === expected)) {
      context.throwIfCancelled();
      const amendments: Mutation[] = [];
      for (const each of amended) {
        const mutation = amendment(each);
        if (mutation === 'retry') return undefined;
        amendments.push(mutation);
      }
      // The object's own write stays last.
      const changes = await store.commit([...amendments, ...mutations], context.deadline);
      if (changes) return changes;
    }
    return undefined;
  }

  private write(view: View<KubeObject>, key: string, action: Mutation['action']): void {
    const repository = view as Repository;
    const { collection } = repository;
    this.repositories = (this.repositories ?? new Map()).set(collection, repository);
    this.add(collection, key, collection.get(key), action);
  }

  private indexOf(collection: Collection, key: string): number {
    return this.mutations.findIndex((mutation) => mutation.key === key && mutation.collection === collection);
  }
}

/** Repeats `attempt` until it gives a result, or the request is cancelled. */
export async function untilCommitted<R>(context: Context, attempt: () => Promise<R | undefined>): Promise<R> {
  for (;;) {
    try {
      const result = await attempt();
      if (result !== undefined) return result;
    } catch (error) {
      if (!(error instanceof NotYet)) throw error;
      await error.fetch(context.signal);
    }
    // Those who waited for one key then start one after the other, and all but the first see at once that it is taken.
    await setImmediate();
    context.throwIfCancelled();
  }
}
