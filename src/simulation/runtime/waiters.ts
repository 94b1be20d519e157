import type { Kind } from '../kinds.ts';
import type { Cluster } from './cluster.ts';
import type { Loop } from './loop.ts';

/** Has a loop's keys synced when an object changes that they wait for, whether or not it exists yet. */
export class Waiters {
  private readonly followed = new Set<Kind>();
  private readonly byObject = new Map<string, Set<string>>();
  private readonly byWaiter = new Map<string, string[]>();

  constructor(
    private readonly cluster: Cluster,
    private readonly loop: Loop,
  ) {}

  wait(waiter: string, kind: Kind, key: string): void {
    const id = `${kind.resource} ${key}`;
    this.byObject.set(id, (this.byObject.get(id) ?? new Set()).add(waiter));
    if (!this.byWaiter.get(waiter)?.push(id)) this.byWaiter.set(waiter, [id]);
    if (this.followed.size < this.followed.add(kind).size)
      this.cluster
        .view(kind)
        .followKeys((changed) => this.loop.addAll(this.byObject.get(`${kind.resource} ${changed}`) ?? []));
  }

  forget(waiter: string): void {
    for (const id of this.byWaiter.get(waiter) ?? []) {
      const waiters = this.byObject.get(id);
      if (waiters?.delete(waiter) && waiters.size === 0) this.byObject.delete(id);
    }
    this.byWaiter.delete(waiter);
  }
}
