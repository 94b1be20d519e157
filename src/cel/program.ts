import { finish, type Steps } from '../machinery/steps/steps.ts';
import { type Bindings, type Evaluate, Frame, Stop } from './run/frame.ts';
import { LimitExceeded, PER_CALL_COST_LIMIT } from './run/meter.ts';
import type { Type } from './types.ts';
import { CelError, type Value } from './values/value.ts';

export type Outcome =
  | { readonly ok: true; readonly value: Value; readonly cost: number }
  | { readonly ok: false; readonly error: string; readonly overLimit: boolean; readonly cost: number };

/** About a millisecond's. */
const STEP_WORK = 100_000;

/** A compiled expression. */
export class Program {
  readonly ok = true;

  constructor(
    readonly type: Type,
    /** The most that a run can cost, by the size bounds in the variables' type. */
    readonly estimatedCost: number,
    private readonly usedVariables: ReadonlySet<string>,
    private readonly evaluate: Evaluate,
    private readonly hasStrictSets: boolean,
  ) {}

  uses(variable: string): boolean {
    return this.usedVariables.has(variable);
  }

  /** Whatever a lazy binding or a library's function throws comes out of here unchanged. */
  run(bindings: Bindings = {}, costLimit = PER_CALL_COST_LIMIT): Outcome {
    return finish(this.runInSteps(bindings, costLimit, Infinity));
  }

  /** The same run, with the same outcome and cost. It can stop before each item of a loop. */
  *runInSteps(bindings: Bindings, costLimit = PER_CALL_COST_LIMIT, stepWork = STEP_WORK): Steps<Outcome> {
    const frame = new Frame(bindings, costLimit, stepWork);
    frame.hasStrictSets = this.hasStrictSets;
    for (;;) {
      const outcome = this.goOn(frame);
      if (!(outcome instanceof Stop)) return outcome;
      yield;
      if (outcome.first) yield* outcome.first;
      frame.rewind();
    }
  }

  private goOn(frame: Frame): Outcome | Stop {
    try {
      const value = this.evaluate(frame);
      return value instanceof CelError
        ? { ok: false, error: value.message, overLimit: false, cost: frame.total }
        : { ok: true, value, cost: frame.total };
    } catch (error) {
      if (error instanceof Stop) return error;
      if (!(error instanceof LimitExceeded)) throw error;
      return { ok: false, error: error.message, overLimit: true, cost: frame.total };
    }
  }
}
