import { badRequest, quote, tooLarge, unclassified } from '../errors/status-error.ts';
import { getOwn, isObject, type Json, type JsonObject, setOwn } from '../json/value.ts';
import type { Field, Schema, StructSchema } from '../schema/schema.ts';
import type { Splitter } from '../steps/splitter.ts';
import { STEP_SIZE, type Steps } from '../steps/steps.ts';
import {
  arrange,
  checkOrder,
  directiveOf,
  holdsObjects,
  identityOf,
  PATCH_DIRECTIVE,
  unknownDirective,
  wrongType,
} from './merge-list.ts';
import { withoutNulls } from './merge-patch.ts';

const RETAIN_KEYS = '$retainKeys';
const SET_ORDER = '$setElementOrder';
const DELETE_FROM_LIST = '$deleteFromPrimitiveList';

/** More than a stored object holds. It takes a patch that merges into one list over and over to get here. */
const MAX_MERGED_ITEMS = 1_000_000;

interface ListRules {
  readonly items: Schema;
  readonly merges: boolean;
  readonly mergeKey: string | undefined;
}

export const applyStrategicMergeInSteps = (
  schema: StructSchema,
  target: JsonObject,
  patch: JsonObject,
  splitter: Splitter,
): Steps<JsonObject> => new Merge(splitter).object(schema, target, patch);

class Merge {
  /** A patch may name one list item many times, and must not pay for a copy of it each time. */
  private readonly copies = new Set<JsonObject>();
  private mergedItems = 0;
  private mergedFields = 0;

  /** `splitter` is only for what is not yet a copy, since those change. */
  constructor(private readonly splitter: Splitter) {}

  *object(schema: Schema, original: JsonObject, patch: JsonObject): Steps<JsonObject> {
    const directive = patch[PATCH_DIRECTIVE];
    if (directive !== undefined) {
      if (directive === 'delete') return {};
      if (directive !== 'replace') throw unknownDirective(directive, patch);
      const { [PATCH_DIRECTIVE]: _, ...replacement } = patch;
      return replacement;
    }
    const merged = this.copies.has(original)
      ? original
      : this.splitter.splits
        ? yield* this.splitter.copy(original)
        : { ...original };
    this.copies.add(merged);
    retainKeys(merged, patch);
    if (patch[RETAIN_KEYS] !== undefined) yield;

    const done = new Set([RETAIN_KEYS]);
    const keys = Object.keys(patch);
    for (const key of keys) {
      const order = patch[key];
      if (order === undefined || !key.startsWith(SET_ORDER)) continue;
      if (!Array.isArray(order)) throw wrongType([], order);
      const name = fieldNamedBy(key, SET_ORDER, 'setElementOrder list');
      const list = yield* this.orderedList(schema, name, getOwn(merged, name), getOwn(patch, name), order);
      if (list) setOwn(merged, name, list);
      done.add(key).add(name);
    }
    for (const key of keys) {
      if (++this.mergedFields % STEP_SIZE === 0) yield;
      const value = patch[key];
      if (value === undefined || done.has(key)) continue;
      const deleting = key.startsWith(DELETE_FROM_LIST);
      const name = deleting ? fieldNamedBy(key, DELETE_FROM_LIST, 'primitive list') : key;
      const result = yield* this.field(schema, name, getOwn(merged, name), value, deleting);
      if (result === undefined) delete merged[name];
      else setOwn(merged, name, result);
    }
    return merged;
  }

  private *field(
    parent: Schema,
    name: string,
    original: Json | undefined,
    patch: Json,
    deleting: boolean,
  ): Steps<Json | undefined> {
    if (patch === null) return undefined;
    if (isObject(original) && isObject(patch)) {
      const field = fieldOf(parent, name);
      return hasStrategy(field, 'replace') ? patch : yield* this.object(field.schema, original, patch);
    }
    if (Array.isArray(original) && Array.isArray(patch)) {
      const rules = listRules(parent, name);
      return rules.merges || deleting ? (yield* this.list(rules, original, patch, deleting)).items : patch;
    }
    return deleting ? original : yield* this.newValue(patch);
  }

  private *newValue(patch: Json): Steps<Json | undefined> {
    const { splitter } = this;
    if (splitter.isDue()) yield;
    if (!splitter.isLarge(patch)) return withoutDirectives(withoutNulls(patch));
    if (Array.isArray(patch)) {
      const items: (Json | undefined)[] = [];
      for (const item of patch) items.push(yield* this.newValue(item));
      return items.filter((item) => item !== undefined);
    }
    if (directiveOf(patch) != null) return undefined;
    const kept: JsonObject = {};
    for (const key of splitter.keys(patch)) {
      const item = patch[key] == null ? undefined : yield* this.newValue(patch[key]);
      if (item !== undefined) setOwn(kept, key, item);
    }
    return kept;
  }

  private *orderedList(
    parent: Schema,
    name: string,
    original: Json | undefined,
    patch: Json | undefined,
    order: Json[],
  ): Steps<Json[] | undefined> {
    if (original !== undefined && !Array.isArray(original)) throw wrongType([], original);
    if (patch !== undefined && !Array.isArray(patch)) throw wrongType([], patch);
    const rules = listRules(parent, name);
    if (!patch || !rules.merges) this.charge(original ?? []);
    checkOrder(patch ?? [], order, rules.mergeKey);
    let items = original;
    let serverOrder = original ?? [];
    if (patch && !original) items = withoutDirectives(patch) as Json[];
    else if (patch && original && rules.merges)
      ({ items, serverOrder } = yield* this.list(rules, original, patch, false));
    else if (patch) items = patch;
    if (!items) return undefined;
    const objects = holdsObjects(original ?? [], patch ?? []);
    if (objects && !rules.mergeKey) throw unclassified(`cannot order a list of objects without a merge key: ${name}`);
    if (this.splitter.splits) yield;
    return arrange(items, order, serverOrder, rules.mergeKey);
  }

  /** `serverOrder` is the order that a `$setElementOrder` beside this list takes to be the server's. */
  private *list(
    rules: ListRules,
    original: Json[],
    patch: Json[],
    deleting: boolean,
  ): Steps<{ items: Json[]; serverOrder: Json[] }> {
    const { mergeKey } = rules;
    this.charge(original);
    if (this.splitter.splits) yield;
    if (original.length === 0 && patch.length === 0) return { items: original, serverOrder: original };
    if (!holdsObjects(original, patch)) {
      const named = new Set(patch);
      const items = deleting
        ? original.filter((item) => !named.has(item))
        : arrange([...new Set([...original, ...patch])], patch, original, mergeKey);
      return { items, serverOrder: original };
    }
    if (!mergeKey) throw unclassified('cannot merge lists without merge key for struct');

    const { changes, deleted, replaces } = readListDirectives(patch as JsonObject[], mergeKey);
    const kept = (original as JsonObject[]).filter((item) => !deleted.has(item[mergeKey]));
    if (replaces) return { items: arrange(changes, [], changes, mergeKey), serverOrder: kept };

    if (this.splitter.splits) yield;
    const items = [...kept];
    const positions = new Map(kept.map((item, position) => [item[mergeKey], position] as const).reverse());
    for (const change of changes) {
      const identity = identityOf(change, mergeKey);
      const position = positions.get(identity) ?? items.length;
      const item = items[position];
      positions.set(identity, position);
      items[position] = item ? yield* this.object(rules.items, item, change) : change;
    }
    if (this.splitter.splits) yield;
    // kube-apiserver reuses the room of deleted items for new ones, which then count as having been on the server.
    return { items: arrange(items, changes, kept, mergeKey), serverOrder: items.slice(0, original.length) };
  }

  private charge(list: Json[]): void {
    this.mergedItems += list.length;
    if (this.mergedItems > MAX_MERGED_ITEMS) {
      throw tooLarge(`a strategic merge patch may go over at most ${MAX_MERGED_ITEMS} list items`);
    }
  }
}

function readListDirectives(patch: JsonObject[], mergeKey: string) {
  const changes: JsonObject[] = [];
  const deleted = new Set<Json | undefined>();
  let replaces = false;
  for (const item of patch) {
    const directive = directiveOf(item);
    if (directive === undefined) changes.push(item);
    else if (directive === 'delete') deleted.add(identityOf(item, mergeKey));
    else if (directive === 'replace') replaces = true;
    else if (directive === 'merge') throw unclassified('merging lists cannot yet be specified in the patch');
    else throw unknownDirective(directive, item);
  }
  return { changes, deleted, replaces };
}

function retainKeys(merged: JsonObject, patch: JsonObject): void {
  const keys = patch[RETAIN_KEYS];
  if (keys === undefined) return;
  const retained = new Set(Array.isArray(keys) ? keys : []);
  const isAllowed = (key: string) =>
    retained.has(key) ||
    patch[key] == null ||
    key === RETAIN_KEYS ||
    key.startsWith(SET_ORDER) ||
    key.startsWith(DELETE_FROM_LIST);
  if (!Array.isArray(keys) || !Object.keys(patch).every(isAllowed)) throw badFormat('retainKeys');
  for (const key in merged) if (!retained.has(key)) delete merged[key];
}

/** Where there is nothing to merge with, an object that carries a directive stands for nothing. */
function withoutDirectives(value: Json): Json | undefined {
  if (Array.isArray(value)) return value.map(withoutDirectives).filter((item) => item !== undefined);
  if (!isObject(value)) return value;
  if (directiveOf(value) !== undefined) return undefined;
  const kept: JsonObject = {};
  for (const [key, item] of Object.entries(value)) {
    const result = item === undefined ? undefined : withoutDirectives(item);
    if (result !== undefined) setOwn(kept, key, result);
  }
  return kept;
}

const badFormat = (what: string) => badRequest(`invalid patch format of ${what}`);

function fieldNamedBy(key: string, directive: string, what: string): string {
  if (key[directive.length] !== '/') throw badFormat(what);
  return key.slice(directive.length + 1);
}

const hasStrategy = (field: Field, strategy: string): boolean =>
  field.patchStrategy?.split(',').includes(strategy) ?? false;

function fieldOf(parent: Schema, name: string): Field {
  if (parent.kind === 'map')
    throw unclassified('merging an object in json but data type is not struct, instead is: map');
  const field = parent.kind === 'struct' ? parent.fieldsByName.get(name) : undefined;
  if (field) return field;
  const typeName = parent.definition?.split('.').at(-1) ?? '';
  throw unclassified(`unable to find api field in struct ${typeName} for the json field ${quote(name)}`);
}

function listRules(parent: Schema, name: string): ListRules {
  const field = fieldOf(parent, name);
  if (field.schema.kind !== 'list') throw unclassified('expected slice or array type, but got: struct');
  return { items: field.schema.items, merges: hasStrategy(field, 'merge'), mergeKey: field.patchMergeKey };
}
