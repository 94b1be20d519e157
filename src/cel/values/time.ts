import { parseDuration, parseTime, TimeError } from '../../machinery/time.ts';
import type { Type } from '../types.ts';
import { simple } from '../types.ts';
import { CelError, MAX_INT, MIN_INT, type Value, ValueObject } from './value.ts';

export const MILLISECOND = 1_000_000n;
export const SECOND = 1000n * MILLISECOND;
export const MINUTE = 60n * SECOND;
export const HOUR = 60n * MINUTE;

/** The years 1 to 9999. */
const FIRST_SECOND = -62_135_596_800n;
const LAST_SECOND = 253_402_300_799n;

const floorDivide = (value: bigint, unit: bigint): bigint => value / unit - (value % unit < 0n ? 1n : 0n);

export class Duration extends ValueObject {
  constructor(readonly nanos: bigint) {
    super();
  }

  get type(): Type {
    return DURATION;
  }

  equals(other: Value): boolean {
    return other instanceof Duration && other.nanos === this.nanos;
  }

  override toString(): string {
    const seconds = Number(this.nanos / SECOND) + Number(this.nanos % SECOND) / 1e9;
    // JavaScript writes anything below a millionth with an exponent.
    const isTiny = seconds !== 0 && Math.abs(seconds) < 1e-6;
    return `${isTiny ? seconds.toFixed(9).replace(/0+$/, '') : seconds}s`;
  }
}

export class Timestamp extends ValueObject {
  /** `zone` is the offset that it was written with. Only its text shows that. */
  constructor(
    readonly nanos: bigint,
    readonly zone = 'Z',
  ) {
    super();
  }

  get type(): Type {
    return TIMESTAMP;
  }

  get seconds(): bigint {
    return floorDivide(this.nanos, SECOND);
  }

  get milliseconds(): number {
    return Number(floorDivide(this.nanos, MILLISECOND));
  }

  equals(other: Value): boolean {
    return other instanceof Timestamp && other.nanos === this.nanos;
  }

  override toString(): string {
    const local = new Date(this.milliseconds + zoneMinutes(this.zone) * 60_000).toISOString().slice(0, -5);
    const fraction = `.${String(this.nanos - this.seconds * SECOND).padStart(9, '0')}`.replace(/\.?0*$/, '');
    return local + fraction + this.zone;
  }
}

export const checkedDuration = (nanos: bigint): Duration | CelError =>
  nanos < MIN_INT || nanos > MAX_INT ? new CelError('integer overflow') : new Duration(nanos);

export function checkedTimestamp(nanos: bigint, zone?: string): Timestamp | CelError {
  const time = new Timestamp(nanos, zone);
  return time.seconds < FIRST_SECOND || time.seconds > LAST_SECOND ? new CelError('timestamp overflow') : time;
}

function zoneMinutes(zone: string): number {
  return zone === 'Z' ? 0 : (zone.startsWith('-') ? -1 : 1) * (Number(zone.slice(1, 3)) * 60 + Number(zone.slice(4)));
}

/** RFC 3339, to the nanosecond. */
export function readTimestamp(text: string): Timestamp | CelError {
  try {
    const { seconds } = parseTime(text);
    const [, fraction = '', zone = 'Z'] = /(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)$/.exec(text) ?? [];
    const nanos = BigInt(seconds) * SECOND + BigInt(fraction.slice(0, 9).padEnd(9, '0'));
    return new Timestamp(nanos, zoneMinutes(zone) === 0 ? 'Z' : zone);
  } catch (error) {
    if (error instanceof TimeError) return new CelError(error.message);
    throw error;
  }
}

/** Go's syntax, as in `1h30m` or `-1.5s`. */
export function readDuration(text: string): Duration | undefined {
  try {
    return new Duration(parseDuration(text));
  } catch (error) {
    if (error instanceof TimeError) return undefined;
    throw error;
  }
}

export const DURATION = simple<Duration>('duration', 'google.protobuf.Duration');

export const TIMESTAMP = simple<Timestamp>('timestamp', 'google.protobuf.Timestamp');
