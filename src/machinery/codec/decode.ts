import { messageOf, quote } from '../errors/status-error.ts';
import {
  DecodeError,
  finiteNumber,
  formatPath,
  isMap,
  MAX_STRICT_ERRORS,
  NumberLiteral,
  withoutRepeat,
} from '../json/exact-parser.ts';
import { type Json, type JsonObject, setOwn } from '../json/value.ts';
import { canonicalQuantity } from '../quantity.ts';
import type {
  EitherSchema,
  Field,
  ListSchema,
  MapSchema,
  ScalarSchema,
  Schema,
  StructSchema,
} from '../schema/schema.ts';
import { fillUnset, holdsZeroTime, isEmptyValue, zeroValue } from '../schema/zero-value.ts';
import type { Splitter } from '../steps/splitter.ts';
import type { Steps } from '../steps/steps.ts';
import { canonicalTime, formatDuration, parseDuration } from '../time.ts';
import { canonicalBase64 } from './base64.ts';
import { noteEmptyList } from './empty-lists.ts';

/**
 * Reads parsed JSON as Go reads it into a built-in type, and returns a new value in the form that Go would write.
 * Fields that the schema lacks are dropped, with a message for each in `unknownFields`. Throws a DecodeError.
 */
export function decodeValue(schema: StructSchema, value: Json, unknownFields?: string[]): JsonObject;
export function decodeValue(schema: Schema, value: Json, unknownFields?: string[]): Json;
export function decodeValue(schema: Schema, value: Json, unknownFields: string[] = []): Json {
  const decoder = new Decoder(unknownFields);
  return decoder.unlessMismatched(decoder.value(schema, value));
}

export function* decodeInSteps(
  schema: StructSchema,
  value: Json,
  splitter: Splitter,
  unknownFields: string[] = [],
): Steps<JsonObject> {
  const decoder = new Decoder(unknownFields);
  return decoder.unlessMismatched(yield* decoder.inSteps(schema, value, splitter)) as JsonObject;
}

/**
 * Go reads each value of a repeated key, and not only the one that counts. `value` was parsed with `keepsRepeats`.
 * Returns the unknown and duplicate fields in their order, or throws a DecodeError.
 */
export function* checkRepeats(schema: StructSchema, value: Json, splitter: Splitter): Steps<string[]> {
  const problems: string[] = [];
  const decoder = new Decoder(problems, true);
  decoder.unlessMismatched(yield* decoder.inSteps(schema, value, splitter));
  return problems;
}

const isNumeric = (value: Json): boolean =>
  typeof value === 'number' || typeof value === 'bigint' || value instanceof NumberLiteral;
const numberText = (value: Json): string => (value instanceof NumberLiteral ? value.text : String(value));

/** A copy in which each NumberLiteral is a number. */
export function withoutLiterals(value: Json): Json {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof NumberLiteral) return finiteNumber(value.text);
  if (Array.isArray(value)) return value.map(withoutLiterals);
  const object: JsonObject = {};
  for (const key in value) if (value[key] !== undefined) setOwn(object, key, withoutLiterals(value[key]));
  return object;
}

const ANY: Schema = { kind: 'any' };

export const withoutLiteralsInSteps = (value: Json, splitter: Splitter): Steps<Json> =>
  new Decoder([]).inSteps(ANY, value, splitter);

const isUnsetBytes = (schema: Schema, value: Json): boolean => value === null && schema.kind === 'bytes';

const OWN_PARSERS: ReadonlySet<Schema['kind']> = new Set(['intOrString', 'time', 'microTime', 'duration']);

class Decoder {
  private readonly path: (string | number)[] = [];
  private readonly fieldNames: string[] = [];
  private holder: StructSchema | undefined;

  /** Go reads on after a value of the wrong type. A later one that a type's own parser refuses is reported instead. */
  private firstMismatch: DecodeError | undefined;

  constructor(
    private unknownFields: string[],
    private readonly hasRepeats = false,
  ) {}

  unlessMismatched(value: Json): Json {
    if (this.firstMismatch) throw this.firstMismatch;
    return value;
  }

  value(schema: Schema, value: Json): Json {
    if (value === null) return zeroValue(schema);
    switch (schema.kind) {
      case 'string':
        return typeof value === 'string' ? value : this.mismatch(schema, value);
      case 'boolean':
        return typeof value === 'boolean' ? value : this.mismatch(schema, value);
      case 'struct':
        return isMap(value) ? this.struct(schema, value) : this.mismatch(schema, value);
      case 'list':
        return Array.isArray(value) ? this.list(schema, value) : this.mismatch(schema, value);
      case 'map':
        return isMap(value) ? this.map(schema, value) : this.mismatch(schema, value);
      case 'intOrString':
        return typeof value === 'string' ? value : this.integer(schema, value);
      case 'int32':
      case 'int64':
        return this.integer(schema, value);
      case 'number':
        return isNumeric(value) ? finiteNumber(numberText(value)) : this.mismatch(schema, value);
      case 'any':
        return withoutLiterals(value);
      case 'either':
        return this.either(schema, value);
      default:
        return this.text(schema, value);
    }
  }

  *inSteps(schema: Schema, input: Json, splitter: Splitter): Steps<Json> {
    if (splitter.isDue()) yield;
    if (!splitter.isLarge(input)) return this.value(schema, input);
    const { path } = this;
    if (Array.isArray(input) && (schema.kind === 'list' || schema.kind === 'any')) {
      const items: Json[] = [];
      for (const item of input) {
        path.push(items.length);
        items.push(yield* this.inSteps(schema.kind === 'list' ? schema.items : ANY, item, splitter));
        path.pop();
      }
      return items;
    }
    if (!isMap(input)) return this.value(schema, input);
    const object: JsonObject = {};
    if (schema.kind === 'map' || schema.kind === 'any') {
      const values = schema.kind === 'map' ? schema.values : ANY;
      for (const key of splitter.keys(input)) {
        const given = input[key];
        if (given === undefined) continue;
        path.push(this.hasRepeats && schema.kind === 'map' ? this.nameOf(key, true) : key);
        setOwn(object, key, isUnsetBytes(values, given) ? '' : yield* this.inSteps(values, given, splitter));
        path.pop();
      }
      return object;
    }
    if (schema.kind !== 'struct' && schema.kind !== 'either') return this.value(schema, input);
    const struct = schema.kind === 'struct' ? schema : schema.struct;
    const { holder, unknownFields } = this;
    if (schema.kind === 'either') this.unknownFields = [];
    for (const key of splitter.keys(input)) {
      const given = input[key];
      const field = given === undefined ? undefined : this.enter(struct, key, given);
      if (!field) continue;
      const value = yield* this.inSteps(field.schema, given as Json, splitter);
      this.leave(
        struct,
        object,
        field,
        value,
        field.schema.kind === 'map' && splitter.isLarge(given) && splitter.isFilled(given),
      );
    }
    [this.holder, this.unknownFields] = [holder, unknownFields];
    return fillUnset(struct, object);
  }

  private struct(schema: StructSchema, input: JsonObject): JsonObject {
    const object: JsonObject = {};
    const outerHolder = this.holder;
    for (const key in input) {
      const given = input[key];
      if (given === undefined) continue;
      const field = this.enter(schema, key, given);
      if (field) this.leave(schema, object, field, this.value(field.schema, given), false);
    }
    this.holder = outerHolder;
    return fillUnset(schema, object);
  }

  /** The field that `given` is for, if it is to be decoded. */
  private enter(schema: StructSchema, parsedKey: string, given: Json): Field | undefined {
    const key = this.hasRepeats ? this.nameOf(parsedKey, schema.fieldsByName.has(withoutRepeat(parsedKey))) : parsedKey;
    const field = schema.fieldsByName.get(key);
    if (!field) this.report('unknown', key);
    if (!field || given === null) return undefined;
    this.holder = schema;
    this.path.push(key);
    this.fieldNames.push(key);
    return field;
  }

  private nameOf(key: string, isKnown: boolean): string {
    const name = withoutRepeat(key);
    if (isKnown && name !== key) this.report('duplicate', name);
    return name;
  }

  private report(what: 'unknown' | 'duplicate', key: string): void {
    if (this.unknownFields.length >= MAX_STRICT_ERRORS) return;
    const message = `${what} field ${quote(formatPath([...this.path, key]))}`;
    if (!this.hasRepeats || !this.unknownFields.includes(message)) this.unknownFields.push(message);
  }

  /** `isFilled` spares asking a large map whether it is empty, which lists all its keys. */
  private leave(schema: StructSchema, object: JsonObject, field: Field, value: Json, isFilled: boolean): void {
    const { name } = field;
    // An object's own `managedFields: []` asks for them to be cleared, so it differs from none.
    const keepsEmpty = field.presence !== 'nonEmpty' || (name === 'managedFields' && this.path.length === 2);
    if (value === null && holdsZeroTime(schema, field)) object[name] = null;
    else if (keepsEmpty || isFilled || !isEmptyValue(value)) object[name] = value ?? undefined;
    else if (typeof value === 'object' && value !== null) noteEmptyList(object, name);
    this.fieldNames.pop();
    this.path.pop();
  }

  private list(schema: ListSchema, input: Json[]): Json[] {
    const last = this.path.push(0) - 1;
    const items = input.map((item, index) => {
      this.path[last] = index;
      return this.value(schema.items, item);
    });
    this.path.pop();
    return items;
  }

  private map(schema: MapSchema, input: JsonObject): JsonObject {
    const object: JsonObject = {};
    for (const key in input) {
      const given = input[key];
      if (given === undefined) continue;
      this.path.push(this.hasRepeats ? this.nameOf(key, true) : key);
      setOwn(object, key, isUnsetBytes(schema.values, given) ? '' : this.value(schema.values, given));
      this.path.pop();
    }
    return object;
  }

  private integer(schema: ScalarSchema, value: Json): Json {
    const wide = schema.kind === 'int64';
    if (typeof value === 'number' && (wide ? Number.isSafeInteger(value) : value === (value | 0))) return value + 0;
    if (typeof value === 'bigint' && wide && value === BigInt.asIntN(64, value)) return value;
    return this.mismatch(schema, value, isNumeric(value) ? `number ${numberText(value)}` : undefined);
  }

  /** Go decodes these apart from the rest, so it does not report their unknown fields. */
  private either(schema: EitherSchema, value: Json): Json {
    const reported = this.unknownFields;
    this.unknownFields = [];
    try {
      if (isMap(value)) return this.struct(schema.struct, value);
      if (schema.other.kind === 'list')
        return Array.isArray(value) && value.length > 0 ? this.list(schema.other, value) : null;
      if (typeof value === 'boolean') return value;
      throw new DecodeError('boolean or JSON schema expected');
    } finally {
      this.unknownFields = reported;
    }
  }

  /** The kinds that are text with a grammar of its own. */
  private text(schema: ScalarSchema, value: Json): Json {
    if (schema.kind === 'bytes' && Array.isArray(value)) return this.byteList(value);
    if (schema.kind !== 'quantity' && typeof value !== 'string') return this.mismatch(schema, value);
    const text = typeof value === 'string' ? value : isNumeric(value) ? numberText(value) : '';
    try {
      // Go trims the JSON's own text, in which a tab or a newline is an escape.
      if (schema.kind === 'quantity') return canonicalQuantity(/[\t-\r]/.test(text) ? text : text.trim());
      if (schema.kind === 'bytes') return canonicalBase64(text);
      if (schema.kind === 'duration') return formatDuration(parseDuration(text));
      return canonicalTime(text, schema.kind === 'microTime');
    } catch (error) {
      if (schema.kind !== 'bytes') throw new DecodeError(messageOf(error));
      this.firstMismatch ??= new DecodeError(messageOf(error));
      return '';
    }
  }

  private byteList(items: Json[]): string {
    const bytes = items.map((item) => {
      if (item === null || (typeof item === 'number' && item === (item & 0xff))) return item ?? 0;
      return this.mismatch(
        { kind: 'int32', goType: 'uint8' },
        item,
        isNumeric(item) ? `number ${numberText(item)}` : undefined,
      );
    });
    return Buffer.from(bytes as number[]).toString('base64');
  }

  private mismatch(schema: Schema, value: Json, found = jsonTypeOf(value)): Json {
    const hasOwnParser = OWN_PARSERS.has(schema.kind);
    if (this.firstMismatch && !hasOwnParser) return null;
    const path = this.fieldNames.join('.');
    const target = this.holder ? `struct field ${this.holder.goType?.split('.')[1]}.${path}` : 'value';
    this.firstMismatch = new DecodeError(`json: cannot unmarshal ${found} into Go ${target} of type ${schema.goType}`);
    if (hasOwnParser) throw this.firstMismatch;
    return null;
  }
}

export function jsonTypeOf(value: Json): string {
  if (isNumeric(value)) return 'number';
  return Array.isArray(value) ? 'array' : typeof value === 'boolean' ? 'bool' : typeof value;
}
