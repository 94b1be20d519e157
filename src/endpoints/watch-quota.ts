import { expired, StatusError } from '../machinery/errors/status-error.ts';
import type { Selection } from '../registry/selection.ts';
import type { ApiRequest } from './api-request.ts';
import type { WatchQueue } from './watch-queue.ts';

const FEW_CHANGES = 1000;
const MAX_LOADING = 8;

export interface WatchLimits {
  readonly maxWatches: number;
  readonly maxWatchesPerUser: number;
}

const tooMany = (whose: string, limit: number): StatusError =>
  new StatusError(429, 'TooManyRequests', `too many open watches: the limit for ${whose} is ${limit}`, {
    retryAfterSeconds: 5,
  });

/** Counts open watches, which flow control lets go of once they have begun. */
export class WatchQuota {
  private total = 0;
  private readonly loading = new Set<WatchQueue>();
  private readonly byUser = new Map<string, number>();

  constructor(private readonly limits: WatchLimits) {}

  /** Holds a place until the exchange ends. Throws a 429 if there is none. */
  take({ user: { name }, exchange }: ApiRequest): void {
    const { maxWatches, maxWatchesPerUser } = this.limits;
    if (this.total >= maxWatches) throw tooMany('the server', maxWatches);
    if ((this.byUser.get(name) ?? 0) >= maxWatchesPerUser) throw tooMany('one user', maxWatchesPerUser);
    this.count(name, 1);
    exchange.onClose(() => this.count(name, -1));
  }

  /**
   * Throws a 410 if too many watches already load much history only to pass over most of it. A thousand kubelets that
   * come back together are served far sooner by an index, when they list again.
   */
  admitResumed({ exchange }: ApiRequest, { readsObjects }: Selection, queue: WatchQueue): void {
    if (!readsObjects || !queue.loadsMoreThan(FEW_CHANGES)) return;
    for (const each of this.loading) if (!each.isBehind) this.loading.delete(each);
    if (this.loading.size >= MAX_LOADING) throw expired(`too old resource version: ${queue.revision}`);
    this.loading.add(queue);
    exchange.onClose(() => this.loading.delete(queue));
  }

  private count(user: string, change: number): void {
    const held = (this.byUser.get(user) ?? 0) + change;
    this.total += change;
    if (held > 0) this.byUser.set(user, held);
    else this.byUser.delete(user);
  }
}
