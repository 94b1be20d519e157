import type { EtcdClient } from './client.ts';
import { grantLease } from './protocol.ts';

/** The end of a lease deletes all its keys in one revision. */
const MOST_KEYS = 1000;

interface Shared {
  readonly id: Promise<bigint>;
  readonly endsAt: number;
  keys: number;
}

/** Lets keys that expire at about the same time share a lease. A key may outlive its time by 5%, up to `reuseMs`. */
export class Leases {
  private current: Shared[] = [];

  constructor(
    private readonly client: EtcdClient,
    private readonly reuseMs = 60_000,
  ) {}

  endingAt(expiresAt: number, deadline: number): Promise<bigint> {
    // etcd counts a lease down, whatever the date does.
    const [now, lifeMs] = [performance.now(), expiresAt - Date.now()];
    const earliest = now + lifeMs;
    const latest = earliest + Math.min(lifeMs / 20, this.reuseMs);
    let lease = this.current.find(({ endsAt, keys }) => endsAt >= earliest && endsAt <= latest && keys < MOST_KEYS);
    if (!lease) {
      const id = this.client.read(grantLease(Math.max(Math.ceil((latest - now) / 1000), 1)), deadline);
      const made = { id, endsAt: latest, keys: 0 };
      id.catch(() => (made.keys = MOST_KEYS));
      this.current = [made, ...this.current.slice(0, 7)];
      lease = made;
    }
    lease.keys++;
    return lease.id;
  }

  /** After etcd has been restored, it may not know them. */
  forget(): void {
    this.current = [];
  }
}
