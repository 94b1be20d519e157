import { withoutLiterals } from '../codec/decode.ts';
import { quote, StatusError, tooLarge } from '../errors/status-error.ts';
import { isMap, MAX_DEPTH } from '../json/exact-parser.ts';
import { stringify } from '../json/stringify.ts';
import { deepEqual, getOwn, isObject, type Json, type JsonObject, setOwn } from '../json/value.ts';
import { rejected, undecodable } from './errors.ts';

const MAX_OPERATIONS = 10_000;
const MAX_COPIED_BYTES = 3 * 1024 * 1024;
const TEXT_FIELDS = ['op', 'path', 'from'];

type Container = JsonObject | Json[];

/**
 * RFC 6902 with kube-apiserver's leniencies: an index may count from the end, and a key that an object lacks reads as
 * null, so it can be replaced, tested and copied.
 */
export function applyJsonPatch(target: JsonObject, patch: Json): Json {
  const operations = readOperations(patch);
  if (operations.length > MAX_OPERATIONS) {
    throw tooLarge(`The allowed maximum operations in a JSON patch is ${MAX_OPERATIONS}, got ${operations.length}`);
  }
  const draft = new Draft(target);
  for (const operation of operations) draft.perform(operation);
  checkDepth(draft.root, isObject(target.metadata) ? target.metadata.managedFields : undefined);
  return draft.root;
}

/** What strict field validation says about the operations themselves. */
export function unknownOperationFields(patch: Json): string[] {
  return readOperations(patch).flatMap((operation, index) =>
    Object.keys(operation)
      .filter((key) => key !== 'value' && !TEXT_FIELDS.includes(key))
      .map((key) => `json patch unknown field ${quote(`[${index}].${key}`)}`),
  );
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
  private copiedBytes = 0;

  constructor(public root: Container) {}

  perform({ op, path, from, value }: JsonObject): void {
    if (path === '' && op === 'replace') {
      if (value === undefined) throw rejected();
      if (isContainer(value)) this.root = value;
    } else if (op === 'test') {
      const actual = path === '' ? this.root : read(...this.locate(path));
      if (!deepEqual(value, actual)) throw rejected();
    } else if (op === 'add') {
      insert(...this.locate(path), value ?? null);
    } else if (op === 'replace') {
      replace(...this.locate(path), value ?? null);
    } else if (op === 'remove') {
      remove(...this.locate(path));
    } else if (op === 'move') {
      const moved = remove(...this.locate(from));
      insert(...this.locate(path), moved);
    } else if (op === 'copy') {
      const copied = this.duplicate(read(...this.locate(from)));
      insert(...this.locate(path), copied);
    } else {
      throw rejected();
    }
  }

  /** The container that holds what a pointer names, ready to be changed, and the key in it. */
  private locate(pointer: Json | undefined): [Container, string] {
    const keys = typeof pointer === 'string' ? pointer.split('/').slice(1).map(unescapeKey) : [];
    const last = keys.pop();
    if (last === undefined) throw rejected();
    this.root = this.writable(this.root);
    let container = this.root;
    for (const key of keys) {
      const child = read(container, key);
      if (!isContainer(child)) throw rejected();
      const copy = this.writable(child);
      if (copy !== child) replace(container, key, copy);
      container = copy;
    }
    return [container, last];
  }

  private writable(container: Container): Container {
    if (this.copies.has(container)) return container;
    const copy = Array.isArray(container) ? [...container] : { ...container };
    this.copies.add(copy);
    return copy;
  }

  private duplicate(value: Json): Json {
    checkDepth(value, undefined);
    this.copiedBytes += Buffer.byteLength(stringify(value));
    if (this.copiedBytes > MAX_COPIED_BYTES) throw rejected();
    return withoutLiterals(value);
  }
}

const isContainer = (value: Json | undefined): value is Container => Array.isArray(value) || isMap(value);

const unescapeKey = (key: string): string => key.replaceAll('~1', '/').replaceAll('~0', '~');

function indexAmong(count: number, key: string): number {
  const index = /^[+-]?\d+$/.test(key) ? Number(key) : Number.NaN;
  if (!(index >= -count && index < count)) throw rejected();
  return index < 0 ? index + count : index;
}

function read(container: Container, key: string): Json {
  return (Array.isArray(container) ? container[indexAmong(container.length, key)] : getOwn(container, key)) ?? null;
}

function replace(container: Container, key: string, value: Json): void {
  if (Array.isArray(container)) container[indexAmong(container.length, key)] = value;
  else setOwn(container, key, value);
}

function insert(container: Container, key: string, value: Json): void {
  if (!Array.isArray(container)) setOwn(container, key, value);
  else if (key === '-') container.push(value);
  else container.splice(indexAmong(container.length + 1, key), 0, value);
}

function remove(container: Container, key: string): Json {
  if (Array.isArray(container)) return container.splice(indexAmong(container.length, key), 1)[0] ?? null;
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
  for (const item of Array.isArray(value) ? value : Object.values(value)) checkDepth(item, managedFields, depth + 1);
}
