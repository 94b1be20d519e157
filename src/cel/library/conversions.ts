import { isUtf8 } from 'node:buffer';
import { costBySize, traversal, UNBOUNDED, whenStatic } from '../cost/model.ts';
import type { Meter } from '../run/meter.ts';
import { A, BOOL, BYTES, DOUBLE, DYN, INT, STRING, type Type } from '../types.ts';
import { formatDouble } from '../values/text.ts';
import { checkedTimestamp, DURATION, readDuration, readTimestamp, SECOND, TIMESTAMP } from '../values/time.ts';
import {
  CelError,
  checkedInt,
  checkedUint,
  type Result,
  TypeValue,
  typeOf,
  typeOfType,
  UINT,
  Uint,
  type Value,
} from '../values/value.ts';
import { func, type Library, type Overload } from './declaration.ts';

const conversionError = (from: Type, to: Type): CelError =>
  new CelError(`type conversion error from '${from.name}' to '${to.name}'`);

/** `parse` gives undefined for text that it refuses. */
function fromText(name: string, to: Type, parse: (text: string) => Result | undefined): Overload {
  const run = (text: string, meter: Meter): Result => {
    meter.spend(text.length * (to === DURATION ? 25 : 2));
    return parse(text) ?? conversionError(STRING, to);
  };
  return func(name, [STRING], to, run, {
    parsesText: to === DURATION || to === TIMESTAMP,
  });
}

function parseInteger(text: string, syntax: RegExp, check: (value: bigint) => Result): Result | undefined {
  // The size is judged first, since reading a long run of digits exactly is slow.
  const value = syntax.test(text) && Math.abs(Number(text)) <= 2 ** 64 ? check(BigInt(text)) : undefined;
  return value instanceof CelError ? undefined : value;
}

function parseHexadecimalDouble(text: string): number {
  const [, sign, whole = '', fraction = '', power] =
    /^([+-]?)0x([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d+)$/i.exec(text) ?? [];
  return (sign === '-' ? -1 : 1) * Number.parseInt(whole + fraction, 16) * 2 ** (Number(power) - 4 * fraction.length);
}

function parseDouble(text: string): number | undefined {
  if (/^nan$/i.test(text)) return Number.NaN;
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  const digits = text.replace(/(?<=\d)_(?=\d)/g, '');
  const isDecimal = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i.test(digits);
  const value = isDecimal ? Number(digits) : parseHexadecimalDouble(digits);
  return Number.isFinite(value) ? value : undefined;
}

function parseBool(text: string): boolean | undefined {
  if (['1', 't', 'T', 'true', 'TRUE', 'True'].includes(text)) return true;
  return ['0', 'f', 'F', 'false', 'FALSE', 'False'].includes(text) ? false : undefined;
}

function timestampOf(text: string): Result | undefined {
  const time = readTimestamp(text);
  return time instanceof CelError ? undefined : checkedTimestamp(time.nanos, time.zone);
}

export const decodeText = (bytes: Uint8Array): string | CelError =>
  isUtf8(bytes) ? Buffer.from(bytes).toString() : new CelError('invalid UTF-8 in bytes, cannot convert to string');

/** Refuses a literal that could not be converted. */
function checkingLiterals(overload: Overload): Overload {
  return {
    ...overload,
    validate({ name, args: [arg] }, issues, meter) {
      if (arg?.kind === 'literal' && overload.run?.(arg.value, meter) instanceof CelError) {
        issues.report(arg.offset, `invalid ${name} argument`);
      }
    },
  };
}

const same = (value: Value): Value => value;

const TO_BYTES = costBySize(
  (size) => traversal(size),
  ({ min, max }) => ({ min, max: Math.min(max * 4, UNBOUNDED) }),
);
const FROM_BYTES = costBySize(
  (size) => traversal(size),
  ({ min, max }) => ({ min: Math.floor(min / 4), max }),
);

const overloads = (): Overload[] => [
  func('type', [A], typeOfType(A), (value) => new TypeValue(typeOf(value).name)),
  func('dyn', [A], DYN, same),

  func('bool', [BOOL], BOOL, same),
  fromText('bool', BOOL, parseBool),

  func('bytes', [BYTES], BYTES, same),
  { ...fromText('bytes', BYTES, (text) => Buffer.from(text)), cost: whenStatic(TO_BYTES) },

  func('double', [DOUBLE], DOUBLE, same),
  func('double', [INT], DOUBLE, (value) => Number(value)),
  func('double', [UINT], DOUBLE, ({ value }) => Number(value)),
  fromText('double', DOUBLE, parseDouble),

  func('int', [INT], INT, same),
  func('int', [UINT], INT, ({ value }) => checkedInt(value)),
  func('int', [DOUBLE], INT, (value) =>
    Math.abs(value) < 2 ** 63 ? BigInt(Math.trunc(value)) : new CelError('integer overflow'),
  ),
  func('int', [DURATION], INT, ({ nanos }) => nanos),
  func('int', [TIMESTAMP], INT, ({ seconds }) => seconds),
  fromText('int', INT, (text) => parseInteger(text, /^[+-]?\d+$/, checkedInt)),

  func('uint', [UINT], UINT, same),
  func('uint', [INT], UINT, checkedUint),
  func('uint', [DOUBLE], UINT, (value) =>
    value >= 0 && value < 2 ** 64 ? new Uint(BigInt(Math.trunc(value))) : new CelError('unsigned integer overflow'),
  ),
  fromText('uint', UINT, (text) => parseInteger(text, /^\d+$/, checkedUint)),

  func('string', [STRING], STRING, same),
  func('string', [BOOL], STRING, String),
  func('string', [INT], STRING, String),
  func('string', [UINT], STRING, ({ value }) => String(value)),
  func('string', [DOUBLE], STRING, (value) => formatDouble(value)),
  func('string', [BYTES], STRING, decodeText, { cost: whenStatic(FROM_BYTES) }),
  func('string', [DURATION], STRING, String),
  func('string', [TIMESTAMP], STRING, String),

  func('duration', [DURATION], DURATION, same),
  checkingLiterals(func('duration', [INT], DURATION, () => conversionError(INT, DURATION))),
  checkingLiterals(fromText('duration', DURATION, readDuration)),

  func('timestamp', [TIMESTAMP], TIMESTAMP, same),
  checkingLiterals(func('timestamp', [INT], TIMESTAMP, (seconds) => checkedTimestamp(seconds * SECOND))),
  checkingLiterals(fromText('timestamp', TIMESTAMP, timestampOf)),
];

export const conversions = (isRevised: boolean): Library => ({
  overloads: overloads()
    .filter(({ name, parameters }) => !(isRevised && name === 'duration' && parameters[0] === INT))
    .map((overload) => ({ ...overload, foldsConstants: true })),
});
