import type { Steps } from '../machinery/steps/steps.ts';
import type { Pace } from './pace.ts';

/** Work that has stopped halfway keeps what it has built, which can be a hundred times its request. */
export const MAX_UNFINISHED = 4;

/** The part of a request's Context that this needs. */
interface Paced {
  readonly pace: Pace;
  throwIfCancelled(): void;
}

/** Runs `steps`, and waits for a turn whenever there is no time. Work that never has to wait makes no promise. */
export function inTurns<T>(context: Paced, steps: Steps<T>): T | Promise<T> {
  for (;;) {
    const next = steps.next();
    if (next.done) return next.value;
    if (!context.pace.hasTime()) return inLaterTurns(context, steps);
  }
}

async function inLaterTurns<T>(context: Paced, steps: Steps<T>): Promise<T> {
  const { pace } = context;
  // It asks again in each of its turns, so a free place goes to the flows in the same order as the thread does.
  while (pace.share.unfinished >= MAX_UNFINISHED) {
    await pace.nextTurn();
    context.throwIfCancelled();
  }
  pace.share.unfinished++;
  try {
    for (;;) {
      await pace.nextTurn();
      context.throwIfCancelled();
      do {
        const next = steps.next();
        if (next.done) return next.value;
      } while (pace.hasTime());
    }
  } finally {
    pace.share.unfinished--;
  }
}

function* stop(): Steps {
  yield;
}

/** Awaited between two long steps of work that is not written as Steps. */
export const betweenSteps = (context: Paced): void | Promise<void> => inTurns(context, stop());
