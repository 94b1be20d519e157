import { setTimeout as sleep } from 'node:timers/promises';
import { MAX_TIMER_MS } from '../machinery/time.ts';
import type { Change } from '../storage/entry.ts';
import type { Store } from '../storage/store.ts';
import type { IdleOptions } from './api.ts';
import { isWithin } from './check-fault.ts';
import { requireKnownKeys } from './known-keys.ts';

/** Those who are alive renew these for ever. */
const HEARTBEATS = ['leases', 'masterleases'];
const LOOKS_PER_QUIET = 4;

export async function untilIdle(store: Store, options: IdleOptions, stopped: AbortSignal): Promise<void> {
  requireKnownKeys('the options of idle', options, ['quietMs', 'timeoutMs']);
  const { quietMs = 100, timeoutMs = Math.max(10_000, 2 * quietMs) } = options;
  if (!isWithin(quietMs, 1, MAX_TIMER_MS) || !isWithin(timeoutMs, quietMs, Infinity))
    throw new TypeError('idle needs a whole quietMs from 1, and a timeoutMs that is no shorter');

  const deadline = performance.now() + timeoutMs;
  let last: Change | undefined;
  const followed = new Map<unknown, () => void>();
  try {
    // Looks are counted, and not the time, so that a thread that was held up does not pass for a quiet one.
    for (let quiet = 0; quiet < LOOKS_PER_QUIET && !stopped.aborted; ) {
      const before = last;
      for (const collection of store.collections()) {
        if (followed.has(collection) || HEARTBEATS.includes(collection.name)) continue;
        followed.set(
          collection,
          collection.subscribe((change) => {
            last = change;
          }),
        );
      }
      await sleep(quietMs / LOOKS_PER_QUIET, undefined, { signal: stopped }).catch(() => {});
      quiet = last === before ? quiet + 1 : 0;
      if (quiet === 0 && performance.now() > deadline)
        throw new Error(
          `the server was not idle within ${timeoutMs} ms. The last write was to ${last?.collection} ${last?.key}`,
        );
    }
  } finally {
    for (const stop of followed.values()) stop();
  }
}
