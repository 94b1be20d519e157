import { setImmediate } from 'node:timers/promises';
import type { Store } from '../storage/store.ts';

/** More than any of the server's loops takes from seeing a change to having its answer committed. */
const QUIET_TURNS = 8;
const PATIENCE_MS = 1000;

/** Resolves once the server's own loops have stopped writing, or soon anyway if a client never stops. */
export async function settle(store: Store): Promise<void> {
  const until = performance.now() + PATIENCE_MS;
  for (let quiet = 0; quiet < QUIET_TURNS && performance.now() < until; ) {
    const { revision } = store;
    await setImmediate();
    quiet = store.revision === revision ? quiet + 1 : 0;
  }
}
