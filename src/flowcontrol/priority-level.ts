import type { PriorityLevelConfiguration, QueuingConfiguration } from '#catalog/types/flowcontrol.v1.ts';
import { deepEqual } from '../machinery/json/value.ts';
import { DEFAULT_WEIGHT } from '../turns/pace.ts';
import { Share } from '../turns/turns.ts';
import { Demand, type SeatBounds } from './lending.ts';
import { dealHand } from './shuffle-shard.ts';

/** What a queue is charged for a seat until it is known how long that was held. */
const ESTIMATE_MS = 3;

export interface Queue {
  readonly index: number;
  readonly waiting: Set<Waiter>;
  executing: number;
  /** Seats times milliseconds. The queue with the least goes next. */
  used: number;
}

export interface Waiter {
  readonly flow: string;
  readonly seats: number;
  /** Set by the level. */
  queue: Queue | undefined;
  /** Its seats have been taken for it. */
  onSeated(): void;
}

export const sharesOf = ({ spec }: PriorityLevelConfiguration): number =>
  (spec.limited ?? spec.exempt)?.nominalConcurrencyShares ?? 0;

/** One level's seats, and the queues of those who wait for them. */
export class PriorityLevel {
  uid = '';
  isExempt = false;
  bounds: SeatBounds = { nominal: 0, lower: 0, upper: 0 };
  /** Its own seats, less those that it has lent, or with those that it has borrowed. */
  seatLimit = 0;
  readonly demand: Demand = new Demand(performance.now());
  /** Absent if the level rejects what does not fit. */
  queuing: QueuingConfiguration | undefined;
  seatsInUse = 0;
  executing = 0;
  waiting = 0;
  readonly share = new Share();
  /** Only those that are in use. */
  readonly queues = new Map<number, Queue>();
  /** What the queue that went last had used. One that was empty starts from here. */
  private progress = 0;

  constructor(readonly name: string) {}

  /** Whoever waits or executes stays. */
  configure(configuration: PriorityLevelConfiguration, nominal: number, allSeats = nominal): void {
    const { metadata, spec } = configuration;
    const percent = (of: number): number => Math.round((nominal * of) / 100);
    const borrowing = spec.limited?.borrowingLimitPercent;
    const lower = nominal - percent((spec.limited ?? spec.exempt)?.lendablePercent ?? 0);
    const bounds = { nominal, lower, upper: nominal + (borrowing === undefined ? allSeats : percent(borrowing)) };
    if (!deepEqual(bounds, this.bounds)) this.seatLimit = nominal;
    this.bounds = bounds;
    this.uid = metadata.uid ?? '';
    this.isExempt = spec.type === 'Exempt';
    this.queuing = spec.limited?.limitResponse.queuing;
    // An exempt level has no shares as a rule, yet its long lists take turns with everyone's.
    this.share.weight = sharesOf(configuration) || (this.isExempt ? DEFAULT_WEIGHT : 1);
    this.dispatch();
  }

  limitSeats(seatLimit: number): void {
    this.seatLimit = seatLimit;
    this.dispatch();
  }

  /** No request may take so much that a flow's few queues could hold the whole level. */
  get widestRequest(): number {
    const {
      bounds: { nominal },
      queuing,
    } = this;
    return Math.max(Math.min(Math.ceil(nominal * 0.15), Math.floor(nominal / (queuing?.handSize ?? 1)), 10), 1);
  }

  /** Takes the seats if they are free and nobody is waiting. */
  trySeat(seats: number): boolean {
    if (this.waiting > 0 || !this.hasRoom(seats)) return false;
    this.seatsInUse += seats;
    this.executing++;
    return true;
  }

  /** Joins the shortest of the flow's queues. False if even that is full, or the level has none. */
  enqueue(waiter: Waiter): boolean {
    if (!this.queuing) return false;
    const { queues, handSize, queueLengthLimit } = this.queuing;
    const lengthOf = (index: number): number => this.queues.get(index)?.waiting.size ?? 0;
    const index = dealHand(waiter.flow, queues, handSize).reduce((a, b) => (lengthOf(b) < lengthOf(a) ? b : a));
    // A burst is read whole before the thread serves any of it, so lent seats come back now and not at the next round.
    if (lengthOf(index) >= queueLengthLimit && this.seatLimit < this.bounds.nominal) {
      this.limitSeats(this.bounds.nominal);
      return this.enqueue(waiter);
    }
    if (lengthOf(index) >= queueLengthLimit) return false;
    const queue = this.queues.get(index) ?? { index, waiting: new Set(), executing: 0, used: 0 };
    if (queue.waiting.size === 0) queue.used = Math.max(queue.used, this.progress);
    this.queues.set(index, queue);
    queue.waiting.add(waiter);
    waiter.queue = queue;
    this.waiting++;
    this.dispatch();
    return true;
  }

  /** For one that gives up waiting. */
  withdraw(waiter: Waiter): void {
    if (!waiter.queue?.waiting.delete(waiter)) return;
    this.waiting--;
    this.forgetIfIdle(waiter.queue);
    this.dispatch();
  }

  release({ seats, queue }: Pick<Waiter, 'seats' | 'queue'>, heldMs: number): void {
    this.seatsInUse -= seats;
    this.executing--;
    if (queue) {
      queue.executing--;
      queue.used += seats * (heldMs - ESTIMATE_MS);
      this.forgetIfIdle(queue);
    }
    this.dispatch();
  }

  /** A request that is wider than the level runs alone. */
  private hasRoom(seats: number): boolean {
    return this.isExempt || this.executing === 0 || this.seatsInUse + seats <= this.seatLimit;
  }

  /** A narrow request does not overtake a wide one whose turn it is, which might otherwise wait for ever. */
  private dispatch(): void {
    while (this.waiting > 0) {
      let next: Queue | undefined;
      for (const queue of this.queues.values())
        if (queue.waiting.size > 0 && (!next || queue.used < next.used)) next = queue;
      const [waiter] = next?.waiting ?? [];
      if (!next || !waiter || !this.hasRoom(waiter.seats)) return;
      next.waiting.delete(waiter);
      next.executing++;
      this.progress = Math.max(this.progress, next.used);
      next.used += waiter.seats * ESTIMATE_MS;
      this.waiting--;
      this.executing++;
      this.seatsInUse += waiter.seats;
      waiter.onSeated();
    }
  }

  private forgetIfIdle(queue: Queue): void {
    if (queue.waiting.size === 0 && queue.executing === 0) this.queues.delete(queue.index);
  }
}
