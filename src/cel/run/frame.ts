import type { Result } from '../values/value.ts';
import { Meter } from './meter.ts';

/** A function is called when its variable is first read, and at most once in a run. */
export type Bindings = Readonly<Record<string, Result | (() => Result) | undefined>>;

/** The state of one run. A program has none of its own, so it can be shared and re-entered. */
export class Frame extends Meter {
  /** Variables, by the numbers that the planner gave them. */
  readonly slots: (Result | undefined)[] = [];

  constructor(
    readonly bindings: Bindings,
    costLimit: number,
  ) {
    super(costLimit);
  }
}

export type Evaluate = (frame: Frame) => Result;
