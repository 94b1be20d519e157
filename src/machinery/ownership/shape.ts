import type { Json } from '../json/value.ts';
import type { Field, ListSchema, Schema, StructSchema } from '../schema/schema.ts';

/** What field ownership needs to know of a Schema. A value may take any of the forms that are present. */
export interface Shape {
  readonly scalar: 'string' | 'numeric' | 'boolean' | 'untyped' | undefined;
  readonly list: ListShape | undefined;
  readonly map: MapShape | undefined;
}

export interface ListShape {
  readonly atomic: boolean;
  readonly items: Shape;
  /** By name. A set has none. */
  readonly keys: readonly { readonly name: string; readonly default: Json | undefined }[];
  readonly declaredKeys: readonly string[];
}

export interface MapShape {
  readonly atomic: boolean;
  readonly fields: Fields | undefined;
  /** The shape under any other key, if others are allowed. */
  readonly others: Shape | undefined;
}

export interface Member {
  /** Its key in a field set. */
  readonly element: string;
  readonly shape: Shape;
}

const scalarShape = (scalar: Shape['scalar']): Shape => ({ scalar, list: undefined, map: undefined });

const STRING = scalarShape('string');
const NUMERIC = scalarShape('numeric');
const BOOLEAN = scalarShape('boolean');
const UNTYPED = scalarShape('untyped');

function freeForm(atomic: boolean): Shape {
  const shape: { -readonly [Key in keyof Shape]: Shape[Key] } = scalarShape('untyped');
  shape.list = { atomic: true, items: shape, keys: [], declaredKeys: [] };
  shape.map = { atomic, fields: undefined, others: shape };
  return shape;
}

/** Any value: its objects are owned key by key, and its lists whole. */
export const DEDUCED = freeForm(false);

/** Any value, owned whole. */
export const OPAQUE = freeForm(true);

/** The declared fields of a struct. Each gets its shape when it is first met, since few of them ever are. */
export class Fields {
  private readonly byName = new Map<string, Member>();
  private readonly byElement = new Map<string, Member>();

  constructor(private readonly resolve: (name: string) => Shape | undefined) {}

  named(name: string): Member | undefined {
    return this.byName.get(name) ?? this.learn(name);
  }

  at(element: string): Member | undefined {
    return this.byElement.get(element) ?? (element.startsWith('f:') ? this.named(element.slice(2)) : undefined);
  }

  private learn(name: string): Member | undefined {
    const shape = this.resolve(name);
    if (!shape) return undefined;
    const member = { element: `f:${name}`, shape };
    this.byName.set(name, member);
    this.byElement.set(member.element, member);
    return member;
  }
}

/** The shape under a key of an object. */
export const shapeUnder = (map: MapShape, name: string): Shape =>
  map.fields?.named(name)?.shape ?? map.others ?? DEDUCED;

export class Shapes {
  private readonly fieldsOfStruct = new Map<StructSchema, Fields>();

  constructor(private readonly objectMeta: StructSchema | undefined) {}

  /** `open` says that an enclosing schema preserves unknown fields, which for ownership holds all the way down. */
  of(schema: Schema, field?: Field, open = false): Shape {
    const { declared } = schema;
    const opens = !schema.definition && (open || declared?.['x-kubernetes-preserve-unknown-fields'] === true);
    const mapType =
      field?.mapType ??
      (schema.kind === 'map' || schema.kind === 'struct' ? schema.mapType : declared?.['x-kubernetes-map-type']);
    const atomic = mapType === 'atomic';
    const objectShape = (fields: Fields | undefined, others: Shape | undefined): Shape => {
      const untyped = declared ? !declared.type : schema.kind === 'any';
      return { ...(untyped ? DEDUCED : scalarShape(undefined)), map: { atomic, fields, others } };
    };
    switch (schema.kind) {
      case 'struct': {
        const opened = opens || schema.preservesUnknown === true;
        const hasFields = schema.fields.length > 0 || schema.embeddedResource;
        return hasFields
          ? objectShape(this.fieldsOf(schema, opened), opened ? DEDUCED : undefined)
          : objectShape(undefined, DEDUCED);
      }
      case 'map':
        return objectShape(undefined, this.of(schema.values, undefined, opens));
      case 'list':
        return { scalar: undefined, list: this.list(schema, field, opens), map: undefined };
      case 'any':
        return schema.definition?.endsWith('.RawExtension') ? OPAQUE : objectShape(undefined, DEDUCED);
      case 'either':
      case 'intOrString':
        return DEDUCED;
      case 'boolean':
        return BOOLEAN;
      case 'int32':
      case 'int64':
      case 'number':
        return NUMERIC;
      case 'time':
      case 'microTime':
      case 'quantity':
        return UNTYPED;
      default:
        return declared?.format && declared.format !== 'byte' ? UNTYPED : STRING;
    }
  }

  private list(schema: ListSchema, field: Field | undefined, open: boolean): ListShape {
    const { listType, items } = schema;
    const merges = listType ? listType !== 'atomic' : field?.patchStrategy?.split(',').includes('merge');
    const mergeKeys = field?.patchMergeKey ? [field.patchMergeKey] : [];
    const names = listType === 'map' ? (schema.listMapKeys ?? []) : listType ? [] : mergeKeys;
    const keys = names.toSorted().map((name) => {
      const key = items.kind === 'struct' ? items.fieldsByName.get(name) : undefined;
      return { name, default: key?.default ?? key?.schema.declared?.default ?? undefined };
    });
    return { atomic: !merges, items: this.of(items, undefined, open), keys, declaredKeys: names };
  }

  private fieldsOf(schema: StructSchema, open: boolean): Fields {
    let fields = this.fieldsOfStruct.get(schema);
    if (!fields) {
      fields = new Fields((name) => this.fieldShape(schema, name, open));
      this.fieldsOfStruct.set(schema, fields);
    }
    return fields;
  }

  private fieldShape(parent: StructSchema, name: string, open: boolean): Shape | undefined {
    const field = parent.fieldsByName.get(name);
    if (parent.embeddedResource) {
      if (name === 'apiVersion' || name === 'kind') return STRING;
      if (name === 'metadata' && !field?.schema.definition && this.objectMeta) return this.of(this.objectMeta);
    }
    return field && this.of(field.schema, field, open);
  }
}
