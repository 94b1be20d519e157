import { withoutLiteralsInSteps } from '../codec/decode.ts';
import { encodeJsonInSteps } from '../codec/encode-json.ts';
import { quote, StatusError, tooLarge } from '../errors/status-error.ts';
import { isMap, MAX_DEPTH, MAX_STRICT_ERRORS } from '../json/exact-parser.ts';
import { deepEqual, getOwn, isObject, type Json, type JsonObject, setOwn } from '../json/value.ts';
import { Splitter } from '../steps/splitter.ts';
import type { Steps } from '../steps/steps.ts';
import { CHUNK_LENGTH, ChunkedList } from './chunked-list.ts';
import { rejected, undecodable } from './errors.ts';

const MAX_OPERATIONS = 10_000;
const MAX_COPIED_BYTES = 3 * 1024 * 1024;
const TEXT_FIELDS = ['op', 'path', 'from'];

type Container = JsonObject | Json[];
/** A container as operations change it. */
type Holder = Container | ChunkedList;

/**
 * RFC 6902 with kube-apiserver's leniencies: an index may count from the end, and a key that an object lacks reads as
 * null, so it can be replaced, tested and copied.
 */
export function* applyJsonPatchInSteps(target: JsonObject, patch: Json, splitter: Splitter): Steps<Json> {
  const operations = readOperations(patch);
  if (operations.length > MAX_OPERATIONS) {
    throw tooLarge(`The allowed maximum operations in a JSON patch is ${MAX_OPERATIONS}, got ${operations.length}`);
  }
  const draft = new Draft(target, splitter);
  for (const operation of operations) {
    yield* draft.perform(operation);
    yield;
  }
  const patched = draft.whole(draft.root);
  yield* checkDepthInSteps(patched, isObject(target.metadata) ? target.metadata.managedFields : undefined, splitter);
  return patched;
}

/** Only these can make an object far larger than the patch and its target together. */
export const hasCopies = (patch: Json): boolean =>
  Array.isArray(patch) && patch.some((operation) => isObject(operation) && operation.op === 'copy');

/** What strict field validation says about the operations themselves. */
export function unknownOperationFields(patch: Json): string[] {
  const messages: string[] = [];
  for (const [index, operation] of readOperations(patch).entries()) {
    for (const key in operation) {
      if (key !== 'value' && !TEXT_FIELDS.includes(key) && messages.length < MAX_STRICT_ERRORS)
        messages.push(`json patch unknown field ${quote(`[${index}].${key}`)}`);
    }
  }
  return messages;
}

function readOperations(patch: Json): JsonObject[] {
  if (patch === null) return [];
  if (!Array.isArray(patch)) throw undecodable(patch, 'value of type []handlers.jsonPatchOp');
  return patch.map((operation) => {
    if (operation === null) return {};
    if (!isMap(operation)) throw undecodable(operation, 'value of type handlers.jsonPatchOp');
    for (const key in operation) {
      const value = operation[key];
      if (value != null && typeof value !== 'string' && TEXT_FIELDS.includes(key)) {
        throw undecodable(value, `struct field jsonPatchOp.${key} of type string`);
      }
    }
    return operation;
  });
}

/** The document being patched. A container is copied the first time that a path leads through it. */
class Draft {
  private readonly copies = new Set<Container>();
  /** What the long lists among those hold now. The lists themselves are out of date. */
  private readonly chunked = new Map<Container, ChunkedList>();
  private copiedBytes = 0;

  /** `splitter` is only for what is not a copy, since those change. */
  constructor(
    public root: Container,
    private readonly splitter: Splitter,
  ) {}

  *perform({ op, path, from, value }: JsonObject): Steps {
    if (path === '' && op === 'replace') {
      if (value === undefined) throw rejected();
      if (isContainer(value)) this.root = value;
    } else if (op === 'test') {
      const actual = path === '' ? this.root : read(...(yield* this.locate(path)));
      if (!deepEqual(value, this.whole(actual))) throw rejected();
    } else if (op === 'add') {
      insert(...(yield* this.locate(path)), value ?? null);
    } else if (op === 'replace') {
      replace(...(yield* this.locate(path)), value ?? null);
    } else if (op === 'remove') {
      remove(...(yield* this.locate(path)));
    } else if (op === 'move') {
      const moved = remove(...(yield* this.locate(from)));
      insert(...(yield* this.locate(path)), moved);
    } else if (op === 'copy') {
      const copied = yield* this.duplicate(this.whole(read(...(yield* this.locate(from)))));
      insert(...(yield* this.locate(path)), copied);
    } else {
      throw rejected();
    }
  }

  /** Brings the lists in a value up to date. Only a copy can hold one that is not. */
  whole(value: Json): Json {
    const left = this.chunked.size > 0 ? [value] : [];
    while (left.length > 0) {
      const each = left.pop() as Container;
      if (!this.copies.has(each)) continue;
      this.chunked.get(each)?.copyTo(each as Json[]);
      this.chunked.delete(each);
      for (const item of itemsOf(each)) if (typeof item === 'object') left.push(item);
    }
    return value;
  }

  /** The container that holds what a pointer names, ready to be changed, and the key in it. */
  private *locate(pointer: Json | undefined): Steps<[Holder, string]> {
    const keys = typeof pointer === 'string' ? pointer.split('/').slice(1).map(unescapeKey) : [];
    const last = keys.pop();
    if (last === undefined) throw rejected();
    this.root = yield* this.writable(this.root);
    let container = this.holderOf(this.root);
    for (const key of keys) {
      const child = read(container, key);
      if (!isContainer(child)) throw rejected();
      const copy = yield* this.writable(child);
      if (copy !== child) replace(container, key, copy);
      container = this.holderOf(copy);
    }
    return [container, last];
  }

  private holderOf(copy: Container): Holder {
    if (!Array.isArray(copy) || copy.length <= CHUNK_LENGTH) return copy;
    if (!this.chunked.has(copy)) this.chunked.set(copy, new ChunkedList(copy));
    return this.chunked.get(copy) as ChunkedList;
  }

  private *writable(container: Container): Steps<Container> {
    if (this.copies.has(container)) return container;
    const copy = Array.isArray(container) ? [...container] : yield* this.splitter.copy(container);
    this.copies.add(copy);
    return copy;
  }

  private *duplicate(value: Json): Steps<Json> {
    const splitter = new Splitter();
    yield* checkDepthInSteps(value, undefined, splitter);
    const json = yield* encodeJsonInSteps(undefined, value, false, splitter);
    this.copiedBytes += Buffer.byteLength(json);
    if (this.copiedBytes > MAX_COPIED_BYTES) throw rejected();
    return yield* withoutLiteralsInSteps(value, splitter);
  }
}

const isContainer = (value: Json | undefined): value is Container => Array.isArray(value) || isMap(value);

const unescapeKey = (key: string): string => key.replaceAll('~1', '/').replaceAll('~0', '~');

function indexAmong(count: number, key: string): number {
  const index = /^[+-]?\d+$/.test(key) ? Number(key) : Number.NaN;
  if (!(index >= -count && index < count)) throw rejected();
  return index < 0 ? index + count : index;
}

const isList = (holder: Holder): holder is Json[] | ChunkedList =>
  Array.isArray(holder) || holder instanceof ChunkedList;

const itemsOf = (container: Container): (Json | undefined)[] =>
  Array.isArray(container) ? container : Object.keys(container).map((key) => container[key]);

function read(container: Holder, key: string): Json {
  return (isList(container) ? container.at(indexAmong(container.length, key)) : getOwn(container, key)) ?? null;
}

function replace(container: Holder, key: string, value: Json): void {
  if (isList(container)) container.splice(indexAmong(container.length, key), 1, value);
  else setOwn(container, key, value);
}

function insert(container: Holder, key: string, value: Json): void {
  if (!isList(container)) setOwn(container, key, value);
  else container.splice(key === '-' ? container.length : indexAmong(container.length + 1, key), 0, value);
}

function remove(container: Holder, key: string): Json {
  if (isList(container)) return container.splice(indexAmong(container.length, key), 1)[0] ?? null;
  const value = getOwn(container, key);
  if (value === undefined) throw rejected();
  delete container[key];
  return value;
}

/**
 * Operations can nest what each of them adds, so the result may be deeper than any input. `managedFields` is some levels
 * deeper than the fields that it names, and passes so long as it is untouched and in its place.
 */
function checkDepth(value: Json | undefined, managedFields: Json | undefined, depth = 1): void {
  if (!isContainer(value) || (value === managedFields && depth === 3)) return;
  if (depth > MAX_DEPTH) {
    throw new StatusError(422, 'Invalid', `the patched object exceeded max depth of ${MAX_DEPTH}`, {});
  }
  for (const item of itemsOf(value)) checkDepth(item, managedFields, depth + 1);
}

function* checkDepthInSteps(
  value: Json | undefined,
  managedFields: Json | undefined,
  splitter: Splitter,
  depth = 1,
): Steps {
  if (splitter.isDue()) yield;
  if (value === managedFields || depth > MAX_DEPTH || !splitter.isLarge(value))
    return checkDepth(value, managedFields, depth);
  if (Array.isArray(value))
    for (const item of value) yield* checkDepthInSteps(item, managedFields, splitter, depth + 1);
  else for (const key of splitter.keys(value)) yield* checkDepthInSteps(value[key], managedFields, splitter, depth + 1);
}
