import { deepEqual, type Json, type JsonObject } from '../machinery/json/value.ts';
import { asObject } from '../machinery/object.ts';
import type { Features } from './features.ts';
import type { GatedFacts } from './format.ts';

/** The default objects of one resource, with what `switched` gates add to them or take from them. */
export function withGates(
  objects: readonly JsonObject[],
  switched: readonly GatedFacts[],
  features: Features,
): JsonObject[] {
  const added = switched.flatMap(({ gate, object }) => (object && features.has(gate) ? [object] : []));
  const kept = objects.flatMap((object) => {
    const { metadata } = asObject(object);
    const own = switched.filter(({ name, namespace }) => name === metadata.name && namespace === metadata.namespace);
    if (own.length === 0) return [object];
    if (own.some((each) => each.object)) return [];
    const rules = object.rules as Json[];
    const addedAt = (index: number): Json[] =>
      own.flatMap(({ gate, rule, position = rules.length }) =>
        rule && position === index && features.has(gate) ? [rule] : [],
      );
    const isTaken = (rule: Json): boolean => own.some((each) => !features.has(each.gate) && deepEqual(each.rule, rule));
    const changed = rules.flatMap((rule, index) => (isTaken(rule) ? addedAt(index) : [...addedAt(index), rule]));
    return [{ ...object, rules: [...changed, ...addedAt(rules.length)] }];
  });
  return [...kept, ...added];
}
