import type { Context } from '../../contracts/context.ts';
import { NotYet } from '../../machinery/errors/not-yet.ts';

/** Repeats synchronous work until it no longer waits for a conversion or an authorizer. */
export async function settle<T>(context: Context, work: () => T): Promise<T> {
  for (;;) {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof NotYet)) throw error;
      await error.fetch(context.signal);
      context.throwIfCancelled();
    }
  }
}
