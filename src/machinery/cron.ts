// The schedules that Kubernetes accepts, and its words for those that it does not.
import { parseInteger } from './integer.ts';
import { parseDuration, TimeError } from './time.ts';
import { timeZoneProblem } from './time-zone.ts';

interface Field {
  readonly least: number;
  readonly most: number;
  /** Of the values from `least` on. */
  readonly names?: readonly string[];
}

export interface Range {
  readonly start: number;
  readonly end: number;
  readonly step: number;
  /** It is `*` or `?`. */
  readonly isAll: boolean;
}

const FIELDS: readonly Field[] = [
  { least: 0, most: 59 },
  { least: 0, most: 23 },
  { least: 1, most: 31 },
  { least: 1, most: 12, names: ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'] },
  { least: 0, most: 6, names: ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'] },
];

const DESCRIPTORS = ['@yearly', '@annually', '@monthly', '@weekly', '@daily', '@midnight', '@hourly'];

const wordsOf = (text: string): string[] => text.match(/\P{White_Space}+/gu) ?? [];

/** Why a text is not a schedule: five fields or a descriptor such as `@daily`, after an optional `TZ=zone`. */
export function scheduleProblem(schedule: string): string | undefined {
  if (!/^(CRON_)?TZ=/.test(schedule)) return timesProblem(schedule);
  const space = schedule.indexOf(' ');
  if (space < 0) return 'invalid schedule format: a time zone must be followed by a schedule';
  const zone = schedule.slice(schedule.indexOf('=') + 1, space);
  const problem = timeZoneProblem(zone);
  if (problem) return `provided bad location ${zone}: ${problem}`;
  return timesProblem(schedule.slice(space).trim());
}

function timesProblem(text: string): string | undefined {
  if (text.startsWith('@')) return descriptorProblem(text);
  const words = wordsOf(text);
  if (words.length !== FIELDS.length) return `expected exactly 5 fields, found ${words.length}: [${words.join(' ')}]`;
  for (const [index, field] of FIELDS.entries()) {
    for (const range of words[index]?.split(',') ?? []) {
      const read = range && readRange(range, field);
      if (read && typeof read === 'string') return read;
    }
  }
  return undefined;
}

function descriptorProblem(text: string): string | undefined {
  if (DESCRIPTORS.includes(text)) return undefined;
  if (!text.startsWith('@every ')) return `unrecognized descriptor: ${text}`;
  try {
    parseDuration(text.slice('@every '.length));
    return undefined;
  } catch (error) {
    if (!(error instanceof TimeError)) throw error;
    return `failed to parse duration ${text}: ${error.message}`;
  }
}

/** A range is `*`, `?`, `a` or `a-b`, with an optional `/step`. `a/step` runs to the field's end. */
function readRange(range: string, field: Field): Range | string {
  const [span = '', stepText, extraStep] = range.split('/', 3);
  const [from = '', to, extraEnd] = span.split('-', 3);
  const isAll = from === '*' || from === '?';
  const start = isAll ? field.least : readValue(from, field);
  if (typeof start === 'string') return start;
  if (!isAll && extraEnd !== undefined) return `too many hyphens: ${range}`;
  const ownEnd = stepText === undefined ? start : field.most;
  const end = isAll ? field.most : to === undefined ? ownEnd : readValue(to, field);
  if (typeof end === 'string') return end;
  if (extraStep !== undefined) return `too many slashes: ${range}`;
  const step = stepText === undefined ? 1 : readValue(stepText);
  if (typeof step === 'string') return step;

  if (start < field.least) return `beginning of range (${start}) below minimum (${field.least}): ${range}`;
  if (end > field.most) return `end of range (${end}) above maximum (${field.most}): ${range}`;
  if (start > end) return `beginning of range (${start}) beyond end of range (${end}): ${range}`;
  return step === 0
    ? `step of range should be a positive number: ${range}`
    : { start: Number(start), end: Number(end), step: Number(step), isAll: isAll && step === 1 };
}

/** The ranges in each of the five fields, which must be valid. */
export const rangesOf = (times: string): Range[][] =>
  FIELDS.map((field, index) =>
    (wordsOf(times)[index] ?? '').split(',').flatMap((range) => (range ? (readRange(range, field) as Range) : [])),
  );

/** A number, or what is wrong with the text. */
function readValue(text: string, field?: Field): number | bigint | string {
  const index = field?.names?.indexOf(text.toLowerCase()) ?? -1;
  if (field && index >= 0) return field.least + index;
  const value = parseInteger(text);
  if (typeof value === 'string') return `failed to parse int from ${text}: ${value}`;
  return value < 0 ? `negative number (${value}) not allowed: ${text}` : value;
}
