import { deepEqual, type Json, type JsonObject } from '../machinery/json/value.ts';
import { asObject } from '../machinery/object.ts';
import type { Features } from './features.ts';
import type { GatedFacts } from './format.ts';

function rulesWith(given: Json[], own: readonly GatedFacts[], features: Features): Json[] {
  const addedAt = (index: number): Json[] =>
    own.flatMap(({ gate, rule, position = given.length }) =>
      rule && position === index && features.has(gate) ? [rule] : [],
    );
  const isTaken = (rule: Json): boolean => own.some((each) => !features.has(each.gate) && deepEqual(each.rule, rule));
  const rules = given.flatMap((rule, index) => (isTaken(rule) ? addedAt(index) : [...addedAt(index), rule]));
  for (const { gate, url } of own) {
    if (!url) continue;
    const first = rules[0] as { nonResourceURLs: string[] };
    const others = first.nonResourceURLs.filter((each) => each !== url);
    rules[0] = { ...first, nonResourceURLs: features.has(gate) ? [...others, url].sort() : others };
  }
  return [...rules, ...addedAt(given.length)];
}

/** The default objects of one resource, with what `switched` gates add to them or take from them. */
export function withGates(
  objects: readonly JsonObject[],
  switched: readonly GatedFacts[],
  features: Features,
): JsonObject[] {
  const added = switched.flatMap(({ gate, object }) => (object && features.has(gate) ? [object] : []));
  return [...objects, ...added].flatMap((object) => {
    const { metadata } = asObject(object);
    const own = switched.filter(({ name, namespace }) => name === metadata.name && namespace === metadata.namespace);
    if (own.some((each) => each.object && !features.has(each.gate))) return [];
    if (own.every((each) => each.object)) return [object];
    return [{ ...object, rules: rulesWith(object.rules as Json[], own, features) }];
  });
}
