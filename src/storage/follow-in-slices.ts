import { compareText } from '../machinery/text-order.ts';
import { paceOf } from '../turns/pace.ts';
import type { Collection } from './collection.ts';
import type { Entry } from './entry.ts';

const pace = paceOf('indexes');

export interface Following {
  /** Resolves once every entry has been told of. */
  readonly caughtUp: Promise<void>;
  stop(): void;
}

/**
 * Calls `listener` for each entry and then with every change, without holding the thread for a large collection. A
 * change to a key that has not been reached yet is left out, since its result will be found there. It begins once
 * `after` has resolved.
 */
export function followInSlices(
  collection: Collection,
  listener: (current: Entry | undefined, previous: Entry | undefined) => void,
  after?: Promise<void>,
): Following {
  let next: string | undefined = '';
  const unsubscribe = collection.subscribe(({ key, current, previous }) => {
    if (next === undefined || compareText(key, next) < 0) listener(current, previous);
  });
  function stop(): void {
    next = undefined;
    unsubscribe();
  }

  async function catchUp(): Promise<void> {
    if (after !== undefined) await after;
    while (next !== undefined) {
      const from: string = next;
      next = undefined;
      collection.scan({ from }, Infinity, (entry) => {
        if (entry.key !== from && !pace.hasTime()) next = entry.key;
        else listener(entry, undefined);
        return next === undefined;
      });
      if (next !== undefined) await pace.nextTurn();
    }
  }
  const caughtUp = catchUp().catch((error: unknown) => {
    stop();
    throw error;
  });
  return { caughtUp, stop };
}
