// Finds what a store holds that an earlier release would drop or ignore.
import { decodeValue } from '../machinery/codec/decode.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { parseOwnJson } from '../machinery/json/parse.ts';
import { deepEqual, type Json, type JsonObject } from '../machinery/json/value.ts';
import { asObject } from '../machinery/object.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { Feature } from '../releases/features.ts';
import type { Collection } from '../storage/collection.ts';
import type { Store } from '../storage/store.ts';
import type { ResourceDefinition } from './definition.ts';
import { type Layout, layoutsOf } from './etcd-codec.ts';

const MOST_NAMED = 20;

/** A policy takes effect through its bindings. */
const POLICIES: readonly (readonly [collection: string, Feature])[] = [
  ['validatingadmissionpolicybindings', 'ValidatingAdmissionPolicy'],
  ['mutatingadmissionpolicybindings', 'MutatingAdmissionPolicy'],
];

/** A field that holds only the later release's default is no loss, since it comes back with that release. */
function lostFields(json: Json, { apiVersion, kind, definitions }: Layout, own: Catalog, later: Catalog): string[] {
  const [schema, laterSchema] = [own.kind(apiVersion, kind), later.kind(apiVersion, kind)];
  const unknown: string[] = [];
  const kept = decodeValue(schema, json, unknown);
  if (unknown.length === 0) return [];
  const asLater = (value: Json): JsonObject => {
    const object = decodeValue(laterSchema, value);
    definitions[0]?.definition.defaults?.(asObject(object), later.features);
    return object;
  };
  const restored = asLater(kept);
  if (deepEqual(restored, asLater(json))) return [];
  const defaulted: string[] = [];
  decodeValue(schema, restored, defaulted);
  const lost = unknown.filter((each) => !defaulted.includes(each));
  return (lost.length > 0 ? lost : unknown).map((each) => each.replace('unknown field ', ''));
}

/** `store` holds objects as `later` reads them. Throws a StartError that names what `own` would lose. */
export function refuseLosses(
  store: Store,
  own: Catalog,
  later: Catalog,
  definitions: readonly ResourceDefinition[],
): void {
  const losses: string[] = [];
  function visit(collection: Collection, problemOf: (json: () => Json) => string | undefined): void {
    collection.scan({ from: '' }, Infinity, (entry) => {
      const problem = problemOf(() => parseOwnJson(entry.bytes.toString()));
      if (problem) losses.push(`${collection.name}/${entry.key} ${problem}`);
      return true;
    });
  }
  for (const [name, feature] of POLICIES)
    if (!own.features.has(feature)) visit(store.collection(name), () => 'would not be enforced');
  for (const [name, layout] of layoutsOf(own, definitions)) {
    if (layout.definitions.length === 0 || !later.findKind(layout.apiVersion, layout.kind)) continue;
    visit(store.collection(name), (json) => {
      const lost = lostFields(json(), layout, own, later);
      return lost.length > 0 ? `would lose ${lost.join(', ')}` : undefined;
    });
  }
  if (losses.length === 0) return;
  const more = losses.length > MOST_NAMED ? [`and ${losses.length - MOST_NAMED} more`] : [];
  throw new StartError(
    [
      `release ${own.name} lacks some of what is stored. Change these under the later release, or give --force-downgrade:`,
      ...losses.slice(0, MOST_NAMED),
      ...more,
    ].join('\n  '),
  );
}
