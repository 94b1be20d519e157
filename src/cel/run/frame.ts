import type { Steps } from '../../machinery/steps/steps.ts';
import type { Result } from '../values/value.ts';
import { Meter, type Reading } from './meter.ts';

/** A function is called when its variable is first read, and at most once in a run. */
export type Bindings = Readonly<Record<string, Result | (() => Result) | undefined>>;

/** Thrown to stop a run for now. A binding that throws it gives the steps after which it can answer. */
export class Stop {
  constructor(readonly first?: Steps) {}
}

const STOP = new Stop();

/** Marks an operand that has begun and has no result yet. */
const BEGUN = undefined;

/** Nothing counts while a run finds its way back, since it was counted the first time. */
const NOT_COUNTING: Reading = { cost: -Infinity, work: -Infinity };

/**
 * The state of one run. A program has none of its own, so it can be shared and re-entered.
 *
 * A run stops by throwing, and goes on by starting again from the root. The trail leads it straight back. For
 * `f(x) && list.all(a, g(a))`, stopped before the item 7, it is:
 *
 *     result of f(x), BEGUN (all), result of list, true (the first accumulator), 7
 */
export class Frame extends Meter {
  /** Variables, by the numbers that the planner gave them. */
  readonly slots: (Result | undefined)[] = [];
  private readonly trail: (Result | undefined)[] = [];
  private top = 0;
  /** While it goes back, how long the trail was. Otherwise 0. */
  private end = 0;
  /** The counts when the trail last changed. What came after that is done again. */
  private costThen = 0;
  private workThen = 0;
  private stopsAt: number;

  constructor(
    readonly bindings: Bindings,
    costLimit: number,
    /** After how much work it stops, each time. */
    private readonly stepWork = Infinity,
  ) {
    super(costLimit);
    this.stopsAt = stepWork;
  }

  /** Evaluates an operand of something that can stop, unless that was done before the stop. */
  once(operand: Evaluate): Result {
    const place = this.top;
    const known = this.end > 0 ? this.retrace() : this.write(place, BEGUN);
    if (known !== BEGUN) return known;
    const result = operand(this);
    this.write(place, result);
    return result;
  }

  /** Whether the run is on its way back to where it stopped. */
  get isRetracing(): boolean {
    return this.end > 0;
  }

  /** Where the loop that begins now keeps its index. */
  get place(): number {
    return this.top;
  }

  /** The index at which a loop had stopped. */
  resumeLoop(): number {
    return this.retrace() as number;
  }

  /** Before each item of a loop. The run may stop here. */
  reach(place: number, index: number): void {
    this.write(place, index);
    if (this.work + this.cost >= this.stopsAt) throw STOP;
  }

  /** After a Stop, and before the run starts again. */
  rewind(): void {
    [this.end, this.top] = [this.top, 0];
    this.stopsAt = this.workThen + this.costThen + this.stepWork;
    this.reset(this.end > 0 ? NOT_COUNTING : { cost: 0, work: 0 });
  }

  private write(place: number, entry: Result | undefined): undefined {
    this.trail[place] = entry;
    this.top = place + 1;
    this.costThen = this.cost;
    this.workThen = this.work;
  }

  private retrace(): Result | undefined {
    const entry = this.trail[this.top++];
    if (this.top === this.end) {
      this.end = 0;
      this.reset({ cost: this.costThen, work: this.workThen });
    }
    return entry;
  }
}

export type Evaluate = (frame: Frame) => Result;
