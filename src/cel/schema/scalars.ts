import type { Json } from '../../machinery/json/value.ts';
import { goType } from '../../machinery/patch/go-format.ts';
import { Duration, HOUR, MILLISECOND, MINUTE, readDuration, readTimestamp, SECOND, Timestamp } from '../values/time.ts';
import { CelError, type Result } from '../values/value.ts';
import type { ScalarShape } from './shape.ts';

/** Each unit's spellings. The last may go on, as in `3 days`. */
const LOOSE_UNITS: readonly [RegExp, bigint][] = [
  [/^(?:ns$|nano)/, 1n],
  [/^(?:[u\u00b5]s$|micro)/, 1000n],
  [/^(?:ms$|milli)/, MILLISECOND],
  [/^(?:s$|sec)/, SECOND],
  [/^(?:m$|min)/, MINUTE],
  [/^(?:hr?$|hour)/, HOUR],
  [/^(?:d$|day)/, 24n * HOUR],
  [/^(?:wk?$|week)/, 7n * 24n * HOUR],
];

/** OpenAPI's `duration` also has days and weeks, and ignores what it does not know. */
export function looseDuration(text: string): Result {
  let nanos: bigint | undefined;
  for (const [, digits = '', word = ''] of text.matchAll(/(\d+)\s*([a-z\u00b5]*)/gi)) {
    const unit = LOOSE_UNITS.find(([spelling]) => spelling.test(word.toLowerCase()))?.[1];
    if (unit && Number(digits) < 2 ** 63) nanos = (nanos ?? 0n) + BigInt(digits) * unit;
  }
  if (nanos === undefined) return new CelError(`Invalid duration ${text}: unable to parse ${text} as duration`);
  return new Duration(BigInt.asIntN(64, nanos));
}

/** Kubernetes reads this format in the URL alphabet, although it validates the standard one. */
function decodeBytes(text: string): Result {
  const stray = text.search(/[^\w=\r\n-]/);
  if (stray < 0) return Buffer.from(text, 'base64url');
  return new CelError(`Invalid byte formatted string ${text}: illegal base64 data at input byte ${stray}`);
}

function formatted(text: string, shape: ScalarShape): Result {
  // Kubernetes reports the last layout that it tries, which has no zone.
  const orInvalid = (time: Timestamp | CelError): Result =>
    time instanceof CelError
      ? new CelError(`Invalid ${shape} formatted string ${text}: ${time.message.replace(':05Z07:00"', ':05"')}`)
      : time;
  switch (shape) {
    case 'byte':
      return decodeBytes(text);
    case 'duration':
      return readDuration(text) ?? looseDuration(text);
    case 'date':
      return orInvalid(readTimestamp(`${text}T00:00:00Z`));
    case 'date-time':
      if (text === '') return new Timestamp(0n);
      return orInvalid(readTimestamp(/T[\d:.]+$/.test(text) ? `${text}Z` : text));
    default:
      return text;
  }
}

export const isInteger = (json: Json): json is number | bigint =>
  typeof json === 'bigint' || Number.isSafeInteger(json);

function unexpected(wanted: string, json: Json): CelError {
  return new CelError(`invalid data, expected ${wanted}, got ${isInteger(json) ? 'int64' : goType(json)}`);
}

export function scalarValue(json: Json, shape: ScalarShape): Result {
  switch (shape) {
    case 'boolean':
      return typeof json === 'boolean' ? json : unexpected('bool', json);
    case 'integer':
      return isInteger(json) ? BigInt(json) : unexpected('int', json);
    case 'number':
      return typeof json === 'number' || typeof json === 'bigint' ? Number(json) : unexpected('float', json);
    case 'intOrString':
      if (isInteger(json)) return BigInt(json);
      if (typeof json === 'string') return json;
      return new CelError('invalid data, expected XIntOrString value to be either a string or integer');
    default:
      return typeof json === 'string' ? formatted(json, shape) : unexpected('string', json);
  }
}
