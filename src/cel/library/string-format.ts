import { quote } from '../../machinery/errors/status-error.ts';
import { compareText } from '../../machinery/text-order.ts';
import { SCAN } from '../cost/model.ts';
import type { Meter } from '../run/meter.ts';
import { type Call, children, type Expr } from '../syntax/ast.ts';
import type { Issues } from '../syntax/issues.ts';
import { type Kind, STRING, type Type } from '../types.ts';
import { LIST, ListValue, MapValue } from '../values/collections.ts';
import { formatDouble } from '../values/text.ts';
import { Duration, Timestamp } from '../values/time.ts';
import { CelError, display, numberIn, type Result, TypeValue, typeOf, type Value } from '../values/value.ts';
import { decodeText } from './conversions.ts';
import { type Library, method } from './declaration.ts';
import { fixedPoint, localFixedPoint, localScientific } from './number-format.ts';

class FormatError extends Error {
  constructor(
    message: string,
    readonly offset?: number,
  ) {
    super(message);
  }
}

interface Verb {
  readonly kinds: readonly Kind[];
  readonly refusal: string;
  write(value: Value, precision: number, meter: Meter): string;
}

const refusal = (verb: Verb, type: Type): string => `error during formatting: ${verb.refusal}, was given ${type.name}`;

function usable<T extends Value>(result: T | CelError | undefined): T | null {
  if (result instanceof CelError) throw new FormatError(`error during formatting: ${result.message}`);
  return result ?? null;
}

function plain(value: Value, meter: Meter): string {
  if (value instanceof ListValue) {
    return meter.descend(
      () =>
        `[${value
          .toArray(meter)
          .map((item) => asLiteral(usable(item), meter))
          .join(', ')}]`,
    );
  }
  if (value instanceof MapValue) return meter.descend(() => plainMap(value, meter));
  if (typeof value === 'number') return formatDouble(value);
  if (value instanceof Uint8Array) return usable(decodeText(value)) ?? '';
  if (value instanceof TypeValue) return value.name;
  return value === null || value instanceof Duration || value instanceof Timestamp ? String(value) : display(value);
}

function plainMap(map: MapValue, meter: Meter): string {
  const entries = map.keys().map((key) => {
    const { kind, name } = typeOf(key);
    if (!['string', 'bool', 'int', 'uint'].includes(kind)) {
      throw new FormatError(`error during formatting: no formatting function for map key of type ${name}`);
    }
    return { key: asLiteral(key, meter), value: asLiteral(usable(map.get(key)), meter) };
  });
  entries.sort((a, b) => compareText(a.key, b.key));
  return `{${entries.map(({ key, value }) => `${key}:${value}`).join(', ')}}`;
}

function spell(value: Value, meter: Meter): string {
  if (typeof value === 'number') return Number.isFinite(value) ? fixedPoint(value, 6) : quote(formatDouble(value));
  const { kind, name } = typeOf(value);
  if (kind === 'opaque' || kind === 'object') {
    throw new FormatError(`error during formatting: no formatting function for ${name}`);
  }
  const text = plain(value, meter);
  if (kind === 'duration' || kind === 'timestamp') return `${kind}(${quote(text)})`;
  return kind === 'string' ? quote(text) : kind === 'bytes' ? `b${quote(text)}` : text;
}

/** Within a list or map, values look as they would in an expression. */
function asLiteral(value: Value, meter: Meter): string {
  const text = spell(value, meter);
  meter.spend(20 + text.length);
  return text;
}

const inBase =
  (base: number) =>
  (value: Value): string =>
    typeof value === 'string' || value instanceof Uint8Array
      ? Buffer.from(value).toString('hex')
      : (numberIn(value) ?? Number(value)).toString(base);

function decimalVerb(name: string, write: (value: number, precision: number) => string): Verb {
  const verb: Verb = {
    kinds: ['double', 'string'],
    refusal: `${name} clause can only be used on doubles`,
    write(value, precision, meter) {
      if (typeof value === 'string' && !['NaN', 'Infinity', '-Infinity'].includes(value)) {
        throw new FormatError(refusal(verb, STRING));
      }
      meter.spend(100 + precision);
      return write(Number(value), precision);
    },
  };
  return verb;
}

const HEX: Verb = {
  kinds: ['int', 'uint', 'string', 'bytes'],
  refusal: 'only integers, byte buffers, and strings can be formatted as hex',
  write: inBase(16),
};

const VERBS: Readonly<Record<string, Verb>> = {
  s: {
    kinds: ['string', 'bool', 'bytes', 'int', 'uint', 'double', 'map', 'list', 'type', 'duration', 'timestamp', 'null'],
    refusal:
      'string clause can only be used on strings, bools, bytes, ints, doubles, maps, lists, types, durations, and timestamps',
    write: (value, _, meter) => plain(value, meter),
  },
  d: { kinds: ['int', 'uint'], refusal: 'decimal clause can only be used on integers', write: inBase(10) },
  o: { kinds: ['int', 'uint'], refusal: 'octal clause can only be used on integers', write: inBase(8) },
  b: {
    kinds: ['int', 'uint', 'bool'],
    refusal: 'only integers and bools can be formatted as binary',
    write: inBase(2),
  },
  x: HEX,
  X: { ...HEX, write: (value) => inBase(16)(value).toUpperCase() },
  f: decimalVerb('fixed-point', localFixedPoint),
  e: decimalVerb('scientific', localScientific),
};

function readClause(precision: string | undefined, letter: string): Verb {
  const refuse = (why: string): FormatError => new FormatError(`could not parse formatting clause: ${why}`);
  if (precision !== undefined && letter === '') {
    throw refuse('error while parsing precision: could not find end of precision specifier');
  }
  if (precision === '') {
    throw refuse(
      'error while parsing precision: error while converting precision to integer: strconv.Atoi: parsing "": invalid syntax',
    );
  }
  const verb = VERBS[letter];
  if (!verb) throw refuse(`unrecognized formatting clause "${letter}"`);
  return verb;
}

type Fill = (verb: Verb, index: number, precision: number) => string;

function interpolate(template: string, count: number, fill: Fill): { text: string; used: number } {
  let used = 0;
  const text = template.replace(/%(?:\.(\d*))?(.?)/gs, (clause, precision: string | undefined, letter: string) => {
    if (clause === '%%') return '%';

    if (used >= count) throw new FormatError(`index ${used} out of range`);
    if (clause === '%') throw new FormatError('unexpected end of string');
    return fill(readClause(precision, letter), used++, Number(precision ?? 6));
  });
  return { text, used };
}

function format(template: string, args: ListValue, meter: Meter): Result {
  try {
    return interpolate(template, args.size, (verb, index, precision) => {
      const value = usable(args.at(index));
      if (!verb.kinds.includes(typeOf(value).kind)) throw new FormatError(refusal(verb, typeOf(value)));
      const text = verb.write(value, precision, meter);
      meter.spend(text.length);
      return text;
    }).text;
  } catch (error) {
    if (error instanceof FormatError) return new CelError(error.message);
    throw error;
  }
}

function requireFit(verb: Verb, expr: Expr): void {
  if (expr.type.kind !== 'dyn' && !verb.kinds.includes(expr.type.kind)) {
    throw new FormatError(refusal(verb, expr.type), expr.offset);
  }
  if (expr.kind === 'list' || expr.kind === 'map') for (const child of children(expr)) requireFit(verb, child);
}

function validate({ args: [template, list], offset }: Call, issues: Issues): void {
  if (template?.kind !== 'literal' || typeof template.value !== 'string' || list?.kind !== 'list') return;
  const { items } = list;
  try {
    const { used } = interpolate(template.value, items.length, (verb, index) => {
      const item = items[index];
      if (item) requireFit(verb, item.value);
      return '';
    });
    if (used < items.length) {
      issues.report(offset, `too many arguments supplied to string.format (expected ${used}, got ${items.length})`);
    }
  } catch (error) {
    if (!(error instanceof FormatError)) throw error;
    issues.report(error.offset ?? offset, error.message);
  }
}

export const stringFormat = (): Library => ({
  overloads: [method('format', [STRING, LIST], STRING, format, { cost: SCAN, validate, parsesText: true })],
});
