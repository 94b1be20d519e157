// Finds what a store holds that an earlier release would drop or ignore.
import { decodeValue } from '../machinery/codec/decode.ts';
import { parseOwnJson } from '../machinery/json/parse.ts';
import { deepEqual, type Json, type JsonObject } from '../machinery/json/value.ts';
import { asObject } from '../machinery/object.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { Feature } from '../releases/features.ts';
import type { Store } from '../storage/store.ts';
import type { ResourceDefinition } from './definition.ts';
import { type Layout, layoutsOf } from './etcd-codec.ts';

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

export interface Loss {
  readonly message: string;
  readonly isOfStatus: boolean;
}

/** What `own` would lose. `store` holds objects as `later` reads them. */
export function lossesIn(
  store: Store,
  own: Catalog,
  later: Catalog,
  definitions: readonly ResourceDefinition[],
): Loss[] {
  const losses: Loss[] = [];
  for (const [name, feature] of POLICIES) {
    if (own.features.has(feature)) continue;
    store.collection(name).scan({ from: '' }, Infinity, ({ key }) => {
      losses.push({ message: `${name}/${key} would not be enforced`, isOfStatus: false });
      return true;
    });
  }
  for (const [name, layout] of layoutsOf(own, definitions)) {
    const resource = layout.definitions[0]?.resource;
    if (!resource || !later.findKind(layout.apiVersion, layout.kind)) continue;
    store.collection(name).scan({ from: '' }, Infinity, ({ key, bytes }) => {
      const lost = lostFields(parseOwnJson(bytes.toString()), layout, own, later);
      const isOfStatus = lost.every((path) => path.startsWith('"status.'));
      if (lost.length > 0) losses.push({ message: `${resource}/${key} would lose ${lost.join(', ')}`, isOfStatus });
      return true;
    });
  }
  return losses;
}
