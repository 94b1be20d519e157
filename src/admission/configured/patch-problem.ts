// A client's own JSON patch is refused without a reason, but the author of a webhook or a policy is told why.

import { StatusError } from '../../machinery/errors/status-error.ts';
import { isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import { rejected } from '../../machinery/patch/errors.ts';
import { applyJsonPatchInSteps } from '../../machinery/patch/json-patch.ts';
import { Splitter } from '../../machinery/steps/splitter.ts';
import type { Steps } from '../../machinery/steps/steps.ts';

function* applies(object: JsonObject, operations: Json[]): Steps<boolean> {
  try {
    yield* applyJsonPatchInSteps(object, operations, new Splitter());
    return true;
  } catch (error) {
    if (error instanceof StatusError) return false;
    throw error;
  }
}

const keyOf = (pointer: string): string => pointer.slice(pointer.lastIndexOf('/') + 1);

const badIndex = (key: string): string =>
  /^[+-]?\d+$/.test(key)
    ? `Unable to access invalid index: ${key}: invalid index referenced`
    : `strconv.Atoi: parsing "${key}": invalid syntax`;

export const isFailedTest = (problem: string): boolean => problem.startsWith('testing value ');

/** Which operation failed with `error`, and why. */
export function* explain(error: StatusError, object: JsonObject, operations: Json[]): Steps<string> {
  if (error.message !== rejected().message) return error.message;
  let [good, bad] = [0, operations.length];
  while (bad - good > 1) {
    const middle = (good + bad) >> 1;
    if (yield* applies(object, operations.slice(0, middle))) good = middle;
    else bad = middle;
  }
  const failed = operations[good];
  const { op = 'unknown', path: pointer = '', from: source } = isObject(failed) ? failed : {};
  const [path, from] = [String(pointer), String(source ?? '')];
  const allows = (operation: JsonObject): Steps<boolean> => applies(object, [...operations.slice(0, good), operation]);
  const hasParent = (at: string): Steps<boolean> =>
    allows({ op: 'add', path: at.includes('/') ? `${at.slice(0, at.lastIndexOf('/'))}/-` : '', value: null });
  /** A key that an object lacks can be replaced, so only an index that a list lacks cannot. */
  const canRead = (at: string): Steps<boolean> => allows({ op: 'replace', path: at, value: null });
  const missing = (what: string): string => `${op} operation does not apply: ${what}: missing value`;
  const failsAt = (at: string, why: string): string => `error in ${op} for path: '${at}': ${why}`;
  const noKey = (at: string): string => `Unable to remove nonexistent key: ${keyOf(at)}: missing value`;

  if (op === 'test') {
    if (path !== '' && !(yield* hasParent(path))) return missing(`is missing path: ${path}`);
    if (path !== '' && !(yield* canRead(path))) return failsAt(path, badIndex(keyOf(path)));
    return `testing value ${path} failed: test failed`;
  }
  if (op === 'move' || op === 'copy') {
    if (source === undefined)
      return `${op} operation failed to decode from: operation, missing from field: missing value`;
    if (!(yield* hasParent(from))) return missing(`doc is missing from path: ${from}`);
    if (!(yield* canRead(from)))
      return op === 'move'
        ? failsAt(keyOf(from), badIndex(keyOf(from)))
        : `error in copy for from: '${from}': ${badIndex(keyOf(from))}`;
    if (op === 'move' && !(yield* allows({ op: 'remove', path: from }))) return failsAt(keyOf(from), noKey(from));
    return missing(`doc is missing destination path: ${path}`);
  }
  if (op !== 'add' && op !== 'remove' && op !== 'replace') return `Unexpected kind: ${op}`;
  if (op === 'replace') return missing(`doc is missing ${(yield* hasParent(path)) ? 'key' : 'path'}: ${path}`);
  if (!(yield* hasParent(path))) return missing(`doc is missing path: "${path}"`);
  const key = keyOf(path);
  if (op === 'add' && Number.isNaN(Number(key)))
    return failsAt(path, `value was not a proper array index: '${key}': ${badIndex(key)}`);
  return failsAt(path, op === 'remove' && (yield* canRead(path)) ? noKey(path) : badIndex(keyOf(path)));
}
