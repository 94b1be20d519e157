/** What Kubernetes allows one evaluation. */
export const PER_CALL_COST_LIMIT = 1_000_000;

/** A unit of work is about one comparison, or one character written. */
const WORK_PER_COST = 50;
const WORK_PER_ITEM = 4;
const MAX_VALUE_DEPTH = 1000;

export class LimitExceeded extends Error {
  constructor() {
    super('operation cancelled: actual cost limit exceeded');
  }
}

export interface Reading {
  readonly cost: number;
  readonly work: number;
}

/**
 * Counts cost as Kubernetes does, and beside it the work really done. Kubernetes prices some operations far too low
 * (joining two lists costs 1, however long), and relies on a deadline for those. One thread cannot, so an evaluation
 * costs the greater of the two counts.
 */
export class Meter {
  /** For the lists of a schema that are sets or maps, which get nothing else from the run that compares them. */
  hasStrictSets = false;
  protected cost = 0;
  protected work = 0;
  private depth = 0;
  private readonly workLimit: number;

  constructor(private readonly limit: number) {
    this.workLimit = (limit + 1) * WORK_PER_COST;
  }

  get total(): number {
    return Math.max(this.cost, Math.floor(this.work / WORK_PER_COST));
  }

  protected reset({ cost, work }: Reading): void {
    [this.cost, this.work, this.depth] = [cost, work, 0];
  }

  charge(cost: number): void {
    this.cost += cost;
    if (this.cost > this.limit) throw new LimitExceeded();
  }

  /** Call it before the work, so that too much is refused instead of done. */
  spend(work: number): void {
    this.work += work;
    if (this.work >= this.workLimit) throw new LimitExceeded();
  }

  /** Spends what it takes to make or walk this many items of a list or map. */
  spendOnItems(count: number): void {
    this.spend(count * WORK_PER_ITEM);
  }

  /** Goes one level into a value. Expressions can build values deeper than the stack. */
  descend<T>(visit: () => T): T {
    if (++this.depth > MAX_VALUE_DEPTH) this.spend(this.workLimit);
    this.spendOnItems(1);
    const result = visit();
    this.depth--;
    return result;
  }
}
