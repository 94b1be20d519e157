import { getOwn, isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import type { ListSchema, Schema, StructSchema } from '../../machinery/schema/schema.ts';
import type { Meter } from '../run/meter.ts';
import { ListValue, MapValue } from '../values/collections.ts';
import { CelError, equal, NO_SUCH_OVERLOAD, type Result, type Value } from '../values/value.ts';
import { escapeName, unescapeName } from './escaping.ts';
import { KeyedList } from './keyed-list.ts';
import { isInteger, scalarValue } from './scalars.ts';
import { scalarShape, visible } from './shape.ts';

// Each of these converts a part when it is first read, and keeps it, so that no loop can repeat that work.

class JsonList extends ListValue {
  private readonly converted: (Result | undefined)[] = [];

  constructor(
    private readonly json: readonly Json[],
    private readonly items?: Schema,
  ) {
    super();
  }

  get size(): number {
    return this.json.length;
  }

  at(index: number): Result {
    const item = this.converted[index] ?? jsonValue(this.json[index] ?? null, this.items);
    this.converted[index] = item;
    return item;
  }

  override equals(other: Value, meter: Meter): boolean | CelError {
    return this.items && !(other instanceof ListValue) ? NO_SUCH_OVERLOAD : super.equals(other, meter);
  }
}

class JsonMap extends MapValue {
  private converted?: Map<string, Result>;
  private names?: readonly string[];

  constructor(
    protected readonly json: JsonObject,
    private readonly values?: Schema,
  ) {
    super();
  }

  keys(): readonly Value[] {
    return this.properties();
  }

  get(key: Value): Result | undefined {
    if (typeof key !== 'string') return this.values ? NO_SUCH_OVERLOAD : undefined;
    return this.read(key, getOwn(this.json, key), this.values);
  }

  override equals(other: Value, meter: Meter): boolean | CelError {
    return this.values && !(other instanceof MapValue) ? NO_SUCH_OVERLOAD : super.equals(other, meter);
  }

  protected properties(): readonly string[] {
    this.names ??= Object.keys(this.json).filter((name) => this.json[name] !== undefined);
    return this.names;
  }

  protected read(name: string, json: Json | undefined, schema: Schema | undefined): Result | undefined {
    if (json === undefined) return undefined;
    const value = this.converted?.get(name) ?? jsonValue(json, schema);
    if (typeof value === 'object') {
      this.converted ??= new Map();
      this.converted.set(name, value);
    }
    return value;
  }
}

/** Expressions see only its declared fields, by their escaped names, and null as absent. */
class JsonStruct extends JsonMap {
  private fieldNames?: readonly string[];

  constructor(
    json: JsonObject,
    private readonly schema: StructSchema,
  ) {
    super(json);
  }

  override get size(): number {
    return this.properties().length;
  }

  override keys(): readonly Value[] {
    this.fieldNames ??= this.properties()
      .filter((name) => this.schema.fieldsByName.has(name))
      .map((name) => escapeName(name) ?? name);
    return this.fieldNames;
  }

  override get(key: Value): Result | undefined {
    if (typeof key !== 'string') return NO_SUCH_OVERLOAD;
    const name = unescapeName(key);
    const field = this.schema.fieldsByName.get(name);
    return field && this.read(name, getOwn(this.json, name) ?? undefined, field.schema);
  }

  /** Fields that the schema only preserves cannot be read, but those that both objects have count here. */
  override equals(other: Value, meter: Meter): boolean | CelError {
    if (!(other instanceof MapValue)) return NO_SUCH_OVERLOAD;
    const same = super.equals(other, meter);
    if (same !== true || !(other instanceof JsonStruct)) return same;
    return this.properties().every((name) => {
      const theirs = this.schema.fieldsByName.has(name) ? undefined : other.preserved(name);
      return theirs === undefined || equal(this.preserved(name) ?? null, theirs, meter) === true;
    });
  }

  private preserved(name: string): Result | undefined {
    return this.read(name, getOwn(this.json, name), this.schema.fieldsByName.get(name)?.schema);
  }
}

function listValue(json: Json[], { items, listType, listMapKeys = [] }: ListSchema): ListValue {
  const list = new JsonList(json, items);
  if (listType === 'set') return new KeyedList(list);
  return listType === 'map'
    ? new KeyedList(
        list,
        listMapKeys.map((name) => escapeName(name) ?? name),
      )
    : list;
}

function untypedValue(json: Json): Value {
  if (Array.isArray(json)) return new JsonList(json);
  if (isObject(json)) return new JsonMap(json);
  return isInteger(json) ? BigInt(json) : json;
}

/**
 * JSON as a CEL value, converted as it is read. Data that does not fit its schema is an error for whoever reads it.
 * Without a schema, objects are plain maps and whole numbers are ints.
 */
export function jsonValue(json: Json, node?: Schema): Result {
  const schema = node && visible(node);
  if (!schema || schema.kind === 'any' || schema.kind === 'either') return untypedValue(json);
  if (json === null) {
    const isNullable = !schema.declared || schema.declared.nullable;
    return isNullable ? null : new CelError('invalid data, got null for schema with nullable=false');
  }
  switch (schema.kind) {
    case 'list':
      if (Array.isArray(json)) return listValue(json, schema);
      return new CelError('invalid data, expected an array for the provided schema with type=array');
    case 'map':
    case 'struct':
      if (!isObject(json)) return new CelError('invalid data, expected a map for the provided schema with type=object');
      return schema.kind === 'map' ? new JsonMap(json, schema.values) : new JsonStruct(json, schema);
    default:
      return scalarValue(json, scalarShape(schema.kind, schema));
  }
}
