// How levels lend seats that they do not need to those that need more, by kube-apiserver's rules.

export const LENDING_INTERVAL_MS = 10_000;
/** How much of the earlier demand is left after each interval. */
const SMOOTHING = 0.977;
/** A level that wants nothing still has a part in what nobody wants. */
const LEAST_TARGET = 0.001;

/** The seats that a level's requests hold or wait for. */
export class Demand {
  /** In the last interval. */
  highest = 0;
  /** Follows a rise at once, and a fall slowly. */
  smoothed = 0;
  private seats = 0;
  private peak = 0;
  private since: number;
  private changedAt: number;
  private sum = 0;
  private sumOfSquares = 0;

  constructor(now: number) {
    this.since = this.changedAt = now;
  }

  add(seats: number, now: number): void {
    const elapsed = now - this.changedAt;
    this.sum += this.seats * elapsed;
    this.sumOfSquares += this.seats * this.seats * elapsed;
    this.changedAt = now;
    this.seats += seats;
    if (this.seats > this.peak) this.peak = this.seats;
  }

  endInterval(now: number): void {
    this.add(0, now);
    const elapsed = now - this.since || 1;
    const mean = this.sum / elapsed;
    const envelope = mean + Math.sqrt(Math.max(this.sumOfSquares / elapsed - mean * mean, 0));
    this.smoothed = Math.max(envelope, SMOOTHING * this.smoothed + (1 - SMOOTHING) * envelope);
    this.highest = this.peak;
    [this.peak, this.since, this.sum, this.sumOfSquares] = [this.seats, now, 0, 0];
  }
}

export interface SeatBounds {
  readonly nominal: number;
  /** What is left when it has lent all that it may, and what it has when it has borrowed all that it may. */
  readonly lower: number;
  readonly upper: number;
}

export interface Borrower {
  readonly isExempt: boolean;
  readonly bounds: SeatBounds;
  readonly demand: Pick<Demand, 'highest' | 'smoothed'>;
}

const sumOf = <T>(items: readonly T[], of: (item: T) => number): number =>
  items.reduce((sum, item) => sum + of(item), 0);

/** What a level may not be left short of: as much of its own as it has just needed. */
const neededBy = ({ isExempt, bounds, demand }: Borrower): number =>
  Math.max(bounds.lower, isExempt ? demand.highest : Math.min(bounds.nominal, demand.highest));

/** The seats of each level for the next interval. */
export function seatLimits(levels: readonly Borrower[]): number[] {
  const total = sumOf(levels, ({ bounds }) => bounds.nominal);
  const limited = levels.filter(({ isExempt }) => !isExempt);
  const [lowest, needed] = [sumOf(limited, ({ bounds }) => bounds.lower), sumOf(limited, neededBy)];
  const left = total - (sumOf(levels, neededBy) - needed);
  if (left > needed) {
    const factor = fairFactor(limited, total);
    return levels.map((level) => (level.isExempt ? neededBy(level) : Math.round(seatsAt(level, factor))));
  }
  // Exempt requests have taken so many that the others share what is above their lower bounds.
  const part = left <= lowest ? 0 : (left - lowest) / (needed - lowest);
  return levels.map((level) => {
    const { lower } = level.bounds;
    return level.isExempt ? neededBy(level) : lower + Math.round((neededBy(level) - lower) * part);
  });
}

function seatsAt(level: Borrower, factor: number): number {
  const needed = neededBy(level);
  const target = Math.max(needed, level.demand.smoothed, LEAST_TARGET);
  return Math.min(Math.max(factor * target, needed), level.bounds.upper);
}

/** Every level gets the same multiple of what it wants, within its bounds. This finds the one that uses all the seats. */
function fairFactor(levels: readonly Borrower[], total: number): number {
  let [low, high] = [0, total / LEAST_TARGET];
  for (let step = 0; step < 60; step++) {
    const middle = (low + high) / 2;
    if (sumOf(levels, (level) => seatsAt(level, middle)) < total) low = middle;
    else high = middle;
  }
  return high;
}
