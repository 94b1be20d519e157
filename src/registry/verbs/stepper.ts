import type { Context } from '../../contracts/context.ts';
import type { Json } from '../../machinery/json/value.ts';
import type { Eventually } from '../../machinery/object.ts';
import { Splitter, UNSPLIT } from '../../machinery/steps/splitter.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import { betweenSteps, inTurns } from '../../turns/in-turns.ts';

/** Runs the steps of a write. A small one runs straight through, without a promise or a look at the clock. */
export class Stepper {
  constructor(
    private readonly context: Context,
    /** Whether its body or the stored object is, or has become so. */
    public isLarge = false,
  ) {}

  /** For one walk, during which nothing changes. */
  splitter(): Splitter {
    return this.isLarge ? new Splitter() : UNSPLIT;
  }

  /** For what a small body can make large: aliases, copies, defaults and webhooks. */
  measure(value: Json): void {
    this.isLarge ||= new Splitter().isLarge(value);
  }

  run<T>(steps: Steps<T>): Eventually<T> {
    while (!this.isLarge) {
      const next = steps.next();
      if (next.done) return next.value;
    }
    return inTurns(this.context, steps);
  }

  pause(): Eventually<void> {
    return this.isLarge ? betweenSteps(this.context) : undefined;
  }
}
