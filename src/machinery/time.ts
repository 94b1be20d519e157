// Times and durations as Kubernetes writes them.
import { quote } from './errors/status-error.ts';

export class TimeError extends Error {}

const twoDigits = (value: number): string => (value < 10 ? `0${value}` : `${value}`);

const DAY_SECONDS = 86_400;

/** Most times are of today. It follows from the day alone, so servers can share it. */
const lastDay = { start: 0, text: '1970-01-01T' };

/** RFC 3339 in UTC, to the second. Every write needs several, and all of `Date`'s methods are slow. */
export function formatTime(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  const start = Math.floor(seconds / DAY_SECONDS) * DAY_SECONDS;
  if (start !== lastDay.start) {
    const day = new Date(start * 1000);
    lastDay.start = start;
    lastDay.text = `${String(day.getUTCFullYear()).padStart(4, '0')}-${twoDigits(day.getUTCMonth() + 1)}-${twoDigits(day.getUTCDate())}T`;
  }
  const clock = seconds - start;
  return `${lastDay.text}${twoDigits(Math.floor(clock / 3600))}:${twoDigits(Math.floor(clock / 60) % 60)}:${twoDigits(clock % 60)}Z`;
}

export const now = (): string => formatTime(Date.now());

/** The whole seconds of a time that is already canonical. */
export const secondsOf = (text: string): number => Math.floor(Date.parse(text) / 1000);

export const formatMicroTime = (seconds: number, microseconds: number): string =>
  `${formatTime(seconds * 1000).slice(0, -1)}.${String(microseconds).padStart(6, '0')}Z`;

/** Go's zero time, 1 January of the year 1, which is written as `null`. */
export const ZERO_TIME_SECONDS = -62135596800;

const PARTS: readonly [layout: string, pattern: RegExp][] = [
  ['2006', /\d{4}/y],
  ['-', /-/y],
  ['01', /\d\d/y],
  ['-', /-/y],
  ['02', /\d\d/y],
  ['T', /T/y],
  ['15', /\d\d?/y],
  [':', /:/y],
  ['04', /\d\d/y],
  [':', /:/y],
  ['05', /\d\d/y],
];
/** Go checks these as it comes to them, before it has seen the rest. */
const RANGES: Readonly<Record<string, [unit: string, least: number, most: number]>> = {
  '01': ['month', 1, 12],
  '15': ['hour', 0, 23],
  '04': ['minute', 0, 59],
  '05': ['second', 0, 59],
};
const TIME = /^(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?(?:Z|([+-])(\d\d):(\d\d))$/;

/** Says where `text` leaves the layout, in Go's words. */
function explain(text: string, micro: boolean): TimeError {
  const fraction: [string, RegExp] = micro ? ['.000000', /[.,]\d{6}/y] : ['', /(?:[.,]\d+)?/y];
  const parts = [...PARTS, fraction, ['Z07:00', /Z|[+-]\d\d:\d\d/y] as const];
  const quoted = (part: string): string =>
    quote(part).replace(/[^\0-\x7f]/gu, (character) => Buffer.from(character).toString('hex').replace(/../g, '\\x$&'));
  let at = 0;
  for (const [layout, pattern] of parts) {
    const match = new RegExp(pattern).exec(text.slice(at));
    if (!match) {
      const whole = quote(parts.map(([part]) => part).join(''));
      return new TimeError(
        `parsing time ${quoted(text)} as ${whole}: cannot parse ${quoted(text.slice(at))} as "${layout}"`,
      );
    }
    const [unit, least = 0, most = Infinity] = RANGES[layout] ?? [];
    if (unit && (Number(match[0]) < least || Number(match[0]) > most))
      return new TimeError(`parsing time ${quoted(text)}: ${unit} out of range`);
    at += match[0].length;
  }
  return new TimeError(`parsing time ${quoted(text)}: extra text: ${quoted(text.slice(at))}`);
}

/** Reads RFC 3339. With `micro`, exactly six digits must follow the seconds. Throws a TimeError. */
export function parseTime(text: string, micro = false): { seconds: number; microseconds: number } {
  const match = TIME.exec(text);
  if (!match || (micro && match[7]?.length !== 6)) throw explain(text, micro);
  const within = (group: number, unit: string, least: number, most: number): number => {
    const value = Number(match[group] ?? 0);
    if (value < least || value > most) throw new TimeError(`parsing time ${quote(text)}: ${unit} out of range`);
    return value;
  };
  const date = new Date(0);
  date.setUTCFullYear(Number(match[1]), within(2, 'month', 1, 12), 0);
  const clock = within(4, 'hour', 0, 23) * 3600 + within(5, 'minute', 0, 59) * 60 + within(6, 'second', 0, 59);
  const offset = within(9, 'time zone offset hour', 0, 24) * 3600 + within(10, 'time zone offset minute', 0, 60) * 60;
  date.setUTCDate(within(3, 'day', 1, date.getUTCDate()));
  return {
    seconds: date.getTime() / 1000 + clock + (match[8] === '-' ? offset : -offset),
    microseconds: Number((match[7] ?? '').slice(0, 6).padEnd(6, '0')),
  };
}

/** The years that RFC 3339 can write. An offset or protobuf can name others, which no client could read back. */
export function checkYear(seconds: number): number {
  if (seconds < -62167219200 || seconds > 253402300799) throw new TimeError('year outside of range [0,9999]');
  return seconds;
}

const PLAIN_TIME = /^2\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\dZ$/;

/** The text that is stored for a time, or `null` for Go's zero time. Throws a TimeError. */
export function canonicalTime(text: string, micro = false): string | null {
  if (!micro && PLAIN_TIME.test(text)) return text;
  const { seconds, microseconds } = parseTime(text, micro);
  if (checkYear(seconds) === ZERO_TIME_SECONDS && microseconds === 0) return null;
  return micro ? formatMicroTime(seconds, microseconds) : formatTime(seconds * 1000);
}

const NANOSECONDS = new Map(
  Object.entries({
    ns: 1n,
    us: 1000n,
    µs: 1000n,
    μs: 1000n,
    ms: 10n ** 6n,
    s: 10n ** 9n,
    m: 6n * 10n ** 10n,
    h: 36n * 10n ** 11n,
  }),
);

/** Reads a Go duration such as `1h30m`, as nanoseconds. Throws a TimeError. */
export function parseDuration(text: string): bigint {
  const invalid = (): TimeError => new TimeError(`time: invalid duration ${quote(text)}`);
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0n;
  if (unsigned === '') throw invalid();
  let total = 0n;
  for (const [term, whole = '', fraction = '', unit = ''] of unsigned.matchAll(/(\d*)(?:\.(\d*))?([^\d.]*)/g)) {
    if (term === '') break;
    if (whole + fraction === '' || whole.replace(/^0+/, '').length > 19) throw invalid();
    if (unit === '') throw new TimeError(`time: missing unit in duration ${quote(text)}`);
    const scale = NANOSECONDS.get(unit);
    if (scale === undefined) throw new TimeError(`time: unknown unit ${quote(unit)} in duration ${quote(text)}`);
    total += BigInt(whole) * scale + (BigInt(fraction.slice(0, 18).padEnd(18, '0')) * scale) / 10n ** 18n;
    if (total > 2n ** 63n - (text.startsWith('-') ? 0n : 1n)) throw invalid();
  }
  return text.startsWith('-') ? -total : total;
}

export const parseDurationMs = (text: string): number => Number(parseDuration(text)) / 1e6;

export function formatDuration(nanoseconds: bigint): string {
  if (nanoseconds < 0n) return `-${formatDuration(-nanoseconds)}`;
  const decimal = (value: bigint, places: number): string => {
    const digits = String(value).padStart(places + 1, '0');
    return `${digits.slice(0, -places)}.${digits.slice(-places)}`.replace(/\.?0*$/, '');
  };
  if (nanoseconds === 0n) return '0s';
  if (nanoseconds < 1000n) return `${nanoseconds}ns`;
  if (nanoseconds < 10n ** 6n) return `${decimal(nanoseconds, 3)}µs`;
  if (nanoseconds < 10n ** 9n) return `${decimal(nanoseconds, 6)}ms`;
  const minute = 6n * 10n ** 10n;
  const minutes = nanoseconds / minute;
  const hours = minutes >= 60n ? `${minutes / 60n}h` : '';
  return `${hours}${minutes > 0n ? `${minutes % 60n}m` : ''}${decimal(nanoseconds % minute, 9)}s`;
}

/** Node's timers fire at once when asked to wait longer than this. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
