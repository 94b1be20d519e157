import { BUILTIN_TYPES, elementType, isEitherType, splitTypeName } from '../machinery/schema/builtin-types.ts';
import type { EitherSchema, Field, Schema, StructSchema, WireField } from '../machinery/schema/schema.ts';
import type { FieldFacts, PackageFacts, StructFacts } from './format.ts';

/** Go names a package by the last part of its path: `core.v1.Pod` is `v1.Pod`. */
const goName = (expression: string): string =>
  expression.replace(/\w+\.(?=v\d\w*\.)/g, '').replace('[]byte', '[]uint8');

/** Turns the catalog's facts into Schemas, each once. */
export class SchemaBuilder {
  private readonly built = new Map<string, Schema>(BUILTIN_TYPES);

  constructor(private readonly readPackage: (name: string) => PackageFacts) {}

  build(expression: string): Schema {
    let schema = this.built.get(expression);
    if (!schema) {
      schema = this.create(expression);
      this.built.set(expression, schema);
    }
    return schema;
  }

  private create(expression: string): Schema {
    const goType = goName(expression);
    const element = elementType(expression);
    if (element !== undefined) {
      const inner = this.build(element);
      return expression.startsWith('[]')
        ? { kind: 'list', items: inner, goType }
        : { kind: 'map', values: inner, goType };
    }
    const [packageName, typeName] = splitTypeName(expression);
    const { types, definitionPrefix } = this.readPackage(packageName);
    const facts = types[typeName];
    if (!facts) throw new Error(`the catalog has no type ${expression}`);
    if ('type' in facts) {
      const underlying = this.build(facts.type);
      return facts.type === '[]string'
        ? ({ ...underlying, goType, wrapped: true } as Schema)
        : { ...underlying, goType };
    }
    const definition = `${definitionPrefix}.${typeName}`;
    return isEitherType(expression)
      ? this.either(expression, facts, definition)
      : this.struct(expression, facts, definition);
  }

  private struct(expression: string, facts: StructFacts, definition: string): StructSchema {
    const fields: Field[] = [];
    const fieldsByName = new Map<string, Field>();
    const wire: WireField[] = [];
    const { mapType, unions } = facts;
    const unomitted: Field[] = [];
    const schema: StructSchema = {
      kind: 'struct',
      fields,
      unomitted,
      fieldsByName,
      wire,
      mapType,
      unions,
      definition,
      goType: goName(expression),
    };
    // Known before its fields are, since they may lead back to it.
    if (!this.built.has(expression)) this.built.set(expression, schema);
    for (const member of facts.fields) {
      if ('inline' in member) {
        const inlined = this.build(member.inline) as StructSchema;
        const namesType = member.inline === 'meta.v1.TypeMeta';
        for (const field of inlined.fields) fields.push(fieldAt(fields.length, field, field.schema, namesType));
        if (member.number) wire.push({ number: member.number, field: undefined, inlined });
      } else {
        const field = fieldAt(fields.length, member, withFieldFacts(this.build(member.type), member), false);
        fields.push(field);
        if (member.number) wire.push({ number: member.number, field, inlined: undefined });
      }
    }
    for (const field of fields) fieldsByName.set(field.name, field);
    unomitted.push(...fields.filter(({ presence }) => presence === 'always' || presence === 'nullable'));
    wire.sort((a, b) => a.number - b.number);
    return schema;
  }

  private either(expression: string, facts: StructFacts, definition: string): EitherSchema {
    const schema = { kind: 'either', definition, goType: goName(expression) } as EitherSchema;
    this.built.set(expression, schema);
    const message = this.struct(expression, facts, definition);
    const struct = message.fieldsByName.get('schema')?.schema;
    const other = message.fields.find((field) => field.name !== 'schema')?.schema;
    return Object.assign(schema, { message, struct, other });
  }
}

function fieldAt(position: number, facts: Omit<Field, 'schema'>, schema: Schema, namesType: boolean): Field {
  const { name, goName, presence, required, mapType, patchStrategy, patchMergeKey } = facts;
  return {
    name,
    position,
    schema,
    presence,
    goName,
    required,
    default: facts.default,
    mapType,
    patchStrategy,
    patchMergeKey,
    namesType,
  };
}

/** Go declares on a field some facts that belong to its type. */
function withFieldFacts(schema: Schema, facts: FieldFacts): Schema {
  switch (schema.kind) {
    case 'list':
      return {
        ...schema,
        items: facts.enum ? withFieldFacts(schema.items, facts) : schema.items,
        listType: facts.listType,
        listMapKeys: facts.listMapKeys,
      };
    case 'map':
      return {
        ...schema,
        values: facts.enum ? withFieldFacts(schema.values, facts) : schema.values,
        mapType: facts.mapType,
      };
    case 'string':
      return facts.enum ? { ...schema, enum: facts.enum } : schema;
    default:
      return schema;
  }
}
