// A transaction for a store that writes one key at a time, as kine does. Like kube-apiserver, it first writes what the
// object takes, then the object, and then what it gives back. So a crash can leak an address, a port or some quota
// until the next repair, but never gives one twice.

import type { Amendment, AmendmentPart } from '../contracts/views.ts';
import type { KubeObject } from '../machinery/object.ts';
import type { Collection } from '../storage/collection.ts';
import type { Change } from '../storage/entry.ts';
import type { Mutation, Store } from '../storage/store.ts';
import { keyOf, type Repository } from './repository.ts';

/** For what follows the object's own write, whose request may have no time left. */
const AFTERWARDS_MS = 10_000;

export interface Amended {
  readonly repository: Repository;
  readonly name: string;
  readonly namespace: string;
  readonly change: Amendment<KubeObject>;
}

/** What `change` makes of the object as it is now. */
export function amendment({ repository, name, namespace, change }: Amended, part?: AmendmentPart): Mutation | 'retry' {
  const { collection } = repository;
  const changed = change(repository.get(name, namespace), part);
  if (changed === 'retry') return changed;
  const key = keyOf(name, namespace);
  const action = changed === 'keep' ? changed : repository.encode({ ...changed, metadata: { ...changed.metadata } });
  return { collection, key, expected: collection.get(key), action };
}

export class CommitInOrder {
  private readonly taken: [Repository, Change, Amended?][] = [];

  constructor(
    private readonly store: Store,
    private readonly repositoryOf: (collection: Collection) => Repository,
    private readonly deadline: number,
  ) {}

  /** The last write of `mutations` is the object's own, and the result has that change alone. */
  async run(mutations: readonly Mutation[], amended: readonly Amended[]): Promise<Change[] | undefined> {
    if (mutations.some(({ collection, key, expected }) => collection.get(key) !== expected)) return undefined;
    const reads = mutations.filter(({ action }) => action === 'keep');
    const others = mutations.filter(({ action }) => action !== 'keep');
    const own = others.splice(-1);
    const isLater = ({ action }: Mutation): boolean => action === 'delete' || own[0]?.action === 'delete';

    let isTaken = false;
    try {
      isTaken = await this.take(
        others.filter((each) => !isLater(each)),
        amended,
      );
    } finally {
      if (!isTaken) await this.undo();
    }
    if (!isTaken) return undefined;
    // If this throws, the object may have been stored, so it keeps what it took.
    const changes = await this.store.commit([...reads, ...own], this.deadline);
    await (changes ? this.release(others.filter(isLater), amended) : this.undo());
    return changes;
  }

  private async take(mutations: readonly Mutation[], amended: readonly Amended[]): Promise<boolean> {
    for (const each of amended) {
      const changes = await this.amend(each, 'take', this.deadline);
      if (!changes) return false;
      for (const change of changes) this.taken.push([each.repository, change, each]);
    }
    for (const mutation of mutations) {
      const [change] = (await this.store.commit([mutation], this.deadline)) ?? [];
      if (!change) return false;
      this.taken.push([this.repositoryOf(mutation.collection), change]);
    }
    return true;
  }

  private async amend(amended: Amended, part: AmendmentPart, deadline: number): Promise<Change[] | undefined> {
    while (performance.now() < deadline) {
      const mutation = amendment(amended, part);
      if (mutation === 'retry') break;
      const changes = mutation.action === 'keep' ? [] : await this.store.commit([mutation], deadline);
      if (changes) return changes;
    }
    return undefined;
  }

  /** What cannot be undone is left to the repair. */
  private async undo(): Promise<void> {
    const deadline = performance.now() + AFTERWARDS_MS;
    await Promise.allSettled(
      this.taken.map(async ([repository, { key, previous, current }, amended]) => {
        const action = previous ? repository.encode(repository.decode(previous)) : 'delete';
        const reverse: Mutation = { collection: repository.collection, key, expected: current, action };
        if (!(await this.store.commit([reverse], deadline)) && amended) await this.amend(amended, 'return', deadline);
      }),
    );
  }

  /** The object is stored, so a failure here is left to the repair too. */
  private async release(mutations: readonly Mutation[], amended: readonly Amended[]): Promise<void> {
    const deadline = performance.now() + AFTERWARDS_MS;
    await Promise.allSettled([
      ...amended.map((each) => this.amend(each, 'release', deadline)),
      ...mutations.map((each) => this.insist(each, deadline)),
    ]);
  }

  /** A delete also takes a newer version, but no other object of that name. */
  private async insist(mutation: Mutation, deadline: number): Promise<void> {
    const { collection, key, action } = mutation;
    let { expected } = mutation;
    const uidOf = (entry: typeof expected): string | undefined =>
      entry && this.repositoryOf(collection).decode(entry).metadata.uid;
    while (!(await this.store.commit([{ ...mutation, expected }], deadline)) && action === 'delete') {
      expected = collection.get(key);
      if (!expected || uidOf(expected) !== uidOf(mutation.expected)) return;
    }
  }
}
