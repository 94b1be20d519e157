import { Pace } from '../turns/pace.ts';
import type { EventLoop, Turns } from '../turns/turns.ts';
import type { FlowSeries, Refusal } from './flow-metrics.ts';
import { type FlowRequest, isMutating, type Named, type Ticket } from './limiter.ts';
import type { PriorityLevel, Queue, Waiter } from './priority-level.ts';

const MAX_WAIT_MS = 60_000;

const isShort = ({ access: { verb } }: FlowRequest): boolean =>
  verb !== 'list' && verb !== 'watch' && verb !== 'deletecollection';

/** A flow schema, with all that its requests need. */
export interface CompiledSchema extends Named {
  readonly level: PriorityLevel;
  readonly series: FlowSeries;
  readonly turns: Turns;
  readonly loop: EventLoop;
}

/** One request's way: into a queue if its seats are not free, then to the thread if that is busy, and out. */
export class FlowTicket implements Ticket, Waiter {
  readonly admitted: boolean | Promise<boolean>;
  readonly level: PriorityLevel;
  readonly pace: Pace;
  queue: Queue | undefined;
  private state: 'queued' | 'seated' | 'left' = 'left';
  /** When it joined the queue, and then when it was seated. */
  private since: number;
  private endWait: ((isSeated: boolean) => void) | undefined;

  constructor(
    readonly schema: CompiledSchema,
    readonly flow: string,
    readonly seats: number,
    request: FlowRequest,
  ) {
    const { level, turns, loop } = schema;
    this.level = level;
    this.pace = new Pace(level.share, flow);
    this.since = loop.now();
    level.demand.add(seats, this.since);
    if (level.trySeat(seats)) {
      this.sitDown(this.since);
      // A write waits even if there is time, so that all those that have come in by then are one group.
      const startsNow = level.isExempt || (!isMutating(request.access) && turns.hasTime(this.since, this.pace));
      this.admitted = startsNow || turns.wait(this.pace, isShort(request));
    } else this.admitted = this.waitForSeats(request).then((isSeated) => this.answerInTurn(request, isSeated));
  }

  onSeated(): void {
    this.schema.series.queued.value--;
    this.sitDown(this.schema.loop.now());
    this.endWait?.(true);
  }

  release(): void {
    if (this.state === 'queued') this.giveUp('cancelled');
    if (this.state !== 'seated') return;
    this.state = 'left';
    const { series, loop } = this.schema;
    const now = loop.now();
    const heldMs = now - this.since;
    this.level.demand.add(-this.seats, now);
    series.executing.value--;
    series.seats.value -= this.seats;
    series.execution.observe(heldMs / 1000);
    this.level.release(this, heldMs);
  }

  private sitDown(now: number): void {
    const { series } = this.schema;
    series.wait.observe((now - this.since) / 1000);
    series.dispatched.value++;
    series.executing.value++;
    series.seats.value += this.seats;
    this.state = 'seated';
    this.since = now;
  }

  /** Refusals take turns too, as a flow of their own: a client that asks again at once could fill the thread with them. */
  private answerInTurn(request: FlowRequest, isSeated: boolean): Promise<boolean> {
    const account = isSeated ? this.pace : { share: this.level.share, flow: '' };
    return this.schema.turns.wait(account, isShort(request)).then(() => isSeated);
  }

  /** For a quarter of the request's time, which leaves the rest for doing it. */
  private waitForSeats({ startedAt, deadline, exchange }: FlowRequest): Promise<boolean> {
    return new Promise((resolve) => {
      let timer: NodeJS.Timeout | undefined;
      this.endWait = (isSeated) => {
        clearTimeout(timer);
        resolve(isSeated);
      };
      this.state = 'queued';
      this.schema.series.queued.value++;
      if (!this.level.enqueue(this)) this.giveUp(this.level.queuing ? 'queue-full' : 'concurrency-limit');
      if (this.state !== 'queued') return;
      timer = setTimeout(() => this.giveUp('time-out'), Math.min((deadline - startedAt) / 4, MAX_WAIT_MS));
      exchange.onClose(() => this.giveUp('cancelled'));
    });
  }

  private giveUp(reason: Refusal): void {
    if (this.state !== 'queued') return;
    this.state = 'left';
    const { series, loop } = this.schema;
    series.queued.value--;
    series.refused(reason, this.queue ? loop.now() - this.since : 0);
    this.level.demand.add(-this.seats, loop.now());
    this.level.withdraw(this);
    this.endWait?.(false);
  }
}
