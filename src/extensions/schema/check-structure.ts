// What Kubernetes' extensions of OpenAPI ask of a value: embedded resources, sets and maps.
import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import type { ListSchema, Schema } from '../../machinery/schema/schema.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dns1035Label } from '../../machinery/validation/formats.ts';
import { anyName, checkMetadata } from '../../machinery/validation/metadata.ts';
import { keyOfItem, textOfKey } from './correlate.ts';
import { schemaUnder } from './from-declared.ts';

type Visit = (schema: Schema, value: Json[] | JsonObject, check: Check) => void;
type Walk = (schema: Schema | undefined, value: Json | undefined, check: Check) => void;

function innerSchemas(schema: Schema): Schema[] {
  if (schema.kind === 'struct') return schema.fields.map((field) => field.schema);
  return schema.kind === 'list' ? [schema.items] : schema.kind === 'map' ? [schema.values] : [];
}

/** Visits the parts of a value whose schema is wanted. It does not enter a part that can hold none. */
function walker(isWanted: (schema: Schema) => boolean, visit: Visit): Walk {
  const known = new WeakMap<Schema, boolean>();
  const leadsToOne = (schema: Schema): boolean => {
    let leads = known.get(schema);
    if (leads === undefined) {
      leads = isWanted(schema) || innerSchemas(schema).some(leadsToOne);
      known.set(schema, leads);
    }
    return leads;
  };
  const walk: Walk = (schema, value, check) => {
    if (!schema || typeof value !== 'object' || value === null || !leadsToOne(schema)) return;
    if (isWanted(schema)) visit(schema, value, check);
    if (Array.isArray(value)) {
      if (schema.kind === 'list' && leadsToOne(schema.items))
        check.each(value, (item, at) => walk(schema.items, item, at));
      return;
    }
    for (const key in value) {
      if (typeof value[key] === 'object')
        walk(schemaUnder(schema, key), value[key], schema.kind === 'map' ? check.item(key) : check.at(key));
    }
  };
  return walk;
}

export const checkListTypes: Walk = walker(
  (schema) => schema.kind === 'list' && (schema.listType === 'set' || schema.listType === 'map'),
  (schema, list, check) => Array.isArray(list) && checkUnique(schema as ListSchema, list, check),
);

function checkUnique({ listType, listMapKeys = [] }: ListSchema, list: Json[], check: Check): void {
  const misfit = listType === 'map' ? list.findIndex((item) => item !== null && !isObject(item)) : -1;
  if (misfit >= 0) {
    check.item(misfit).invalid(list[misfit], 'must be an object for an array of list-type map');
    return;
  }
  const counts = new Map<string, number>();
  for (const [index, item] of list.entries()) {
    const text = listType === 'map' ? textOfKey(item, listMapKeys) : stringify(item);
    const count = (counts.get(text) ?? 0) + 1;
    counts.set(text, count);
    if (count === 2) check.item(index).duplicate(listType === 'map' ? keyOfItem(item, listMapKeys) : item);
  }
}

export const kindProblem = (kind: string): string | undefined => {
  const problems = dns1035Label(kind.toLowerCase());
  return problems.length > 0 ? `may have mixed case, but should otherwise match: ${problems.join(',')}` : undefined;
};

/** For a value that has been pruned, and so has its metadata decoded. */
export const checkEmbeddedResources: Walk = walker(
  (schema) => schema.declared?.['x-kubernetes-embedded-resource'] === true,
  (_, object, at) => {
    if (Array.isArray(object)) return;
    for (const field of ['apiVersion', 'kind']) {
      const text = object[field];
      if (typeof text !== 'string') at.at(field).required();
      else if (text === '') at.at(field).invalid(text, 'must not be empty');
      else {
        const problem =
          field === 'kind'
            ? kindProblem(text)
            : text.split('/').length > 2 && `unexpected GroupVersion string: ${text}`;
        if (problem) at.at(field).invalid(text, problem);
      }
    }
    const metadata = object.metadata as ObjectMeta | undefined;
    // An embedded object need not have a name.
    if (metadata)
      checkMetadata(
        { ...metadata, name: metadata.name ?? 'unnamed' },
        at.at('metadata'),
        Boolean(metadata.namespace),
        anyName,
      );
  },
);
