import { isObject } from '../machinery/json/value.ts';
import { MAX_TIMER_MS } from '../machinery/time.ts';
import { labelValue } from '../machinery/validation/formats.ts';
import type { PodScript } from './api.ts';
import { isWithin } from './check-fault.ts';
import { requireKnownKeys } from './known-keys.ts';

const TEXTS = ['image', 'name', 'namespace', 'container', 'logs'] as const;
const NAMES = ['name', 'namespace', 'container'] as const;
const DELAYS = ['afterMs', 'stopAfterMs'] as const;
const EFFECTS = ['outcome', 'exitCode', ...DELAYS, 'logs'] as const;
export const OUTCOMES = ['Ready', 'NeverReady', 'ImagePullBackOff', 'CrashLoopBackOff', 'OOMKilled', 'Exit'];

function problemOf(script: PodScript): string | undefined {
  const { labels = {}, times, outcome = 'Exit', exitCode, afterMs } = script;
  const notText = TEXTS.find((key) => script[key] !== undefined && typeof script[key] !== 'string');
  if (notText) return `needs a string for its ${notText}`;
  const empty = TEXTS.find((key) => key !== 'logs' && script[key] === '');
  if (empty) return `with an empty ${empty} would match nothing`;
  if (!isObject(labels) || Object.values(labels).some((value) => typeof value !== 'string'))
    return 'needs labels whose values are strings';
  const impossible = NAMES.find((key) => /[^a-z\d.*-]/.test(script[key] ?? ''));
  if (impossible) return `would match nothing, since no ${impossible} is written so`;
  if (Object.values(labels).some((value) => labelValue(String(value)).length > 0))
    return 'needs whole values of labels: * stands for nothing there';
  if (EFFECTS.every((key) => script[key] === undefined)) return `needs one of ${EFFECTS.join(', ')}`;
  if (!OUTCOMES.includes(outcome)) return `needs an outcome among ${OUTCOMES.join(', ')}`;
  if (!isWithin(times, 1, Infinity)) return 'needs a whole number of times, from 1';
  if (!isWithin(exitCode, 0, 255)) return 'needs an exitCode from 0 to 255';
  if (exitCode !== undefined && outcome !== 'Exit' && outcome !== 'CrashLoopBackOff')
    return `with the outcome ${outcome} has no exitCode`;
  if (afterMs !== undefined && (outcome === 'NeverReady' || outcome === 'ImagePullBackOff'))
    return `with the outcome ${outcome} has no afterMs`;
  const delay = DELAYS.find((key) => !isWithin(script[key], 0, MAX_TIMER_MS));
  return delay && `needs a whole ${delay} from 0 to ${MAX_TIMER_MS}`;
}

/** Throws a TypeError for a script that could not do what it says. Returns a copy. */
export function checkScript(script: PodScript): PodScript {
  requireKnownKeys('a pod script', script, [...new Set([...TEXTS, 'labels', 'times', ...EFFECTS] as const)]);
  const problem = problemOf(script);
  if (problem) throw new TypeError(`a pod script ${problem}`);
  return { ...script, labels: { ...script.labels } };
}
