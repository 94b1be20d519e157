// What Kubernetes' extensions of OpenAPI ask of a value: embedded resources, sets and maps.

import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import type { ListSchema, Schema } from '../../machinery/schema/schema.ts';
import { STEP_SIZE, type Steps } from '../../machinery/steps/steps.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dns1035Label } from '../../machinery/validation/formats.ts';
import { anyName, checkMetadata } from '../../machinery/validation/metadata.ts';
import type { Features } from '../../releases/features.ts';
import { keyOfItem, textOfKey } from './correlate.ts';
import { schemaUnder } from './from-declared.ts';

type Visit<Given> = (schema: Schema, value: Json[] | JsonObject, check: Check, given: Given) => Steps | undefined;
type Walk<Given = void> = (schema: Schema, value: Json | undefined, check: Check, given: Given) => Steps;

const VISITS_PER_STEP = 256;

function innerSchemas(schema: Schema): Schema[] {
  if (schema.kind === 'struct') return schema.fields.map((field) => field.schema);
  return schema.kind === 'list' ? [schema.items] : schema.kind === 'map' ? [schema.values] : [];
}

/** Visits the parts of a value whose schema is wanted. It does not enter a part that can hold none. */
function walker<Given>(isWanted: (schema: Schema) => boolean, visit: Visit<Given>): Walk<Given> {
  const known = new WeakMap<Schema, boolean>();
  const leadsToOne = (schema: Schema): boolean => {
    let leads = known.get(schema);
    if (leads === undefined) {
      leads = isWanted(schema) || innerSchemas(schema).some(leadsToOne);
      known.set(schema, leads);
    }
    return leads;
  };
  const isWorthIt = (schema: Schema | undefined, value: Json | undefined): schema is Schema =>
    schema !== undefined && typeof value === 'object' && value !== null && leadsToOne(schema);
  function* walk(
    schema: Schema,
    value: Json[] | JsonObject,
    check: Check,
    visited: { count: number; given: Given },
  ): Steps {
    if (++visited.count % VISITS_PER_STEP === 0) yield;
    const visiting = isWanted(schema) ? visit(schema, value, check, visited.given) : undefined;
    if (visiting) yield* visiting;
    if (!Array.isArray(value)) {
      const keys = Object.keys(value);
      if (keys.length > STEP_SIZE) yield;
      for (const key of keys) {
        const inner = typeof value[key] === 'object' ? schemaUnder(schema, key) : undefined;
        if (isWorthIt(inner, value[key]))
          yield* walk(
            inner,
            value[key] as JsonObject,
            schema.kind === 'map' ? check.item(key) : check.at(key),
            visited,
          );
      }
    } else if (schema.kind === 'list' && leadsToOne(schema.items)) {
      for (const [index, item] of value.entries())
        if (isWorthIt(schema.items, item)) yield* walk(schema.items, item as JsonObject, check.item(index), visited);
    }
  }
  return function* (schema, value, check, given) {
    if (isWorthIt(schema, value)) yield* walk(schema, value as JsonObject, check, { count: 0, given });
  };
}

export const checkListTypes: Walk = walker(
  (schema) => schema.kind === 'list' && (schema.listType === 'set' || schema.listType === 'map'),
  (schema, list, check) => (Array.isArray(list) ? checkUnique(schema as ListSchema, list, check) : undefined),
);

function* checkUnique({ listType, listMapKeys = [] }: ListSchema, list: Json[], check: Check): Steps {
  const misfit = listType === 'map' ? list.findIndex((item) => item !== null && !isObject(item)) : -1;
  if (misfit >= 0) {
    check.item(misfit).invalid(list[misfit], 'must be an object for an array of list-type map');
    return;
  }
  const counts = new Map<string, number>();
  for (const [index, item] of list.entries()) {
    if ((index + 1) % STEP_SIZE === 0) yield;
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
export const checkEmbeddedResources: Walk<Features> = walker(
  (schema) => schema.declared?.['x-kubernetes-embedded-resource'] === true,
  (_, object, at, features): undefined => {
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
        features,
      );
  },
);
