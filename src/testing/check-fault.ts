import { MAX_TIMER_MS } from '../machinery/time.ts';
import type { Fault } from './api.ts';
import { checkFilter, type Served, VERBS, WRITES } from './check-filter.ts';
import { requireKnownKeys } from './known-keys.ts';
import { FILTER_KEYS } from './request-filter.ts';

const EFFECT_KEYS = ['delayMs', 'status', 'reason', 'message', 'retryAfterSeconds', 'drop', 'stored', 'watch'] as const;

export const isWithin = (value: number | undefined, least: number, most: number): boolean =>
  value === undefined || (value >= least && value <= most && Math.floor(value) === value);

function problemOf(fault: Fault): string | undefined {
  const { times, delayMs, status, reason, message, retryAfterSeconds, drop, stored, watch, resource } = fault;
  const verbs = [fault.verb ?? []].flat();
  if ([reason, message].some((each) => typeof (each ?? '') !== 'string'))
    return 'needs text for its reason and message';
  if ([drop, stored].some((each) => typeof (each ?? true) !== 'boolean'))
    return 'needs true or false for drop and stored';
  const endings = [status !== undefined, drop, watch !== undefined].filter(Boolean).length;
  if (endings > 1) return 'can have only one of status, drop and watch';
  if (endings === 0 && delayMs === undefined) return 'needs one of status, drop, watch and delayMs';
  if (!isWithin(times, 1, Infinity)) return 'needs a whole number of times, from 1';
  if (!isWithin(status, 400, 599)) return 'needs a status from 400 to 599';
  if (!isWithin(delayMs, 0, MAX_TIMER_MS)) return `needs a whole delayMs from 0 to ${MAX_TIMER_MS}`;
  if (!isWithin(retryAfterSeconds, 0, MAX_TIMER_MS)) return 'needs a whole number of retryAfterSeconds';
  if (status === undefined && (reason ?? message ?? retryAfterSeconds) !== undefined)
    return 'needs a status for its reason, message or retryAfterSeconds';
  if (stored && status === undefined && !drop) return 'that is stored needs a status or drop';
  if (stored && verbs.some((verb) => !WRITES.includes(verb))) return 'that is stored can strike only writes';
  if (watch !== undefined && watch !== 'close' && watch !== 'expire') return "needs watch to be 'close' or 'expire'";
  if (watch && verbs.some((verb) => verb !== 'watch')) return 'that ends a watch can have no other verb';
  if (resource && verbs.some((verb) => !VERBS.includes(verb))) return `needs verbs among ${VERBS.join(', ')}`;
  return undefined;
}

/** Throws for a fault that could not do what it says. Returns it with the verbs that its effect implies. */
export function checkFault(fault: Fault, served: Served): Fault {
  requireKnownKeys('a fault', fault, [...FILTER_KEYS, 'times', ...EFFECT_KEYS]);
  const problem = problemOf(fault);
  if (problem) throw new TypeError(`a fault ${problem}`);
  checkFilter('a fault', fault, served);
  return { ...fault, verb: fault.verb ?? (fault.watch ? 'watch' : fault.stored ? WRITES : undefined) };
}
