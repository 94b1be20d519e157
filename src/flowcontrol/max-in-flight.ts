import { MASTERS } from '../contracts/user.ts';
import { type FlowRequest, isMutating, type Limiter, type Ticket } from './limiter.ts';

interface Pool {
  free: number;
}

class PoolTicket implements Ticket {
  constructor(
    readonly admitted: boolean,
    private pool?: Pool,
  ) {}

  release(): void {
    if (this.pool) this.pool.free++;
    this.pool = undefined;
  }
}

/** What stands in for priority and fairness when that is off: two limits and no queue. 0 is no limit. */
export class MaxInFlight implements Limiter {
  private readonly reading: Pool;
  private readonly mutating: Pool;

  constructor(maxReading: number, maxMutating: number) {
    this.reading = { free: maxReading || Infinity };
    this.mutating = { free: maxMutating || Infinity };
  }

  enter({ access, user }: FlowRequest): Ticket {
    if (access.verb === 'watch') return new PoolTicket(true);
    const pool = isMutating(access) ? this.mutating : this.reading;
    if (pool.free === 0) return new PoolTicket(user.groups.includes(MASTERS));
    pool.free--;
    return new PoolTicket(true, pool);
  }
}
