import type { Context } from '../../contracts/context.ts';
import { NotYet } from '../../machinery/errors/not-yet.ts';
import type { Eventually } from '../../machinery/object.ts';

/** Repeats work until it no longer waits for a conversion or an authorizer. */
export async function settle<T>(context: Context, work: () => Eventually<T>): Promise<T> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof NotYet)) throw error;
      await error.fetch(context.signal);
      context.throwIfCancelled();
    }
  }
}
