import { NotYet } from '../../machinery/errors/not-yet.ts';

/** Repeats synchronous work until it no longer waits for a conversion or an authorizer. */
export async function settle<T>(work: () => T): Promise<T> {
  for (;;) {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof NotYet)) throw error;
      await error.ready;
    }
  }
}
