// Turns what a mutating policy's expression has built into JSON.

import { ArrayList, CelError, HashMap, ListValue, MapValue, type Result } from '../../cel/index.ts';
import { Built, JSON_PATCH, OBJECT } from '../../cel/library/mutation.ts';
import { Duration, Timestamp } from '../../cel/values/time.ts';
import { display, Optional, typeOf, Uint } from '../../cel/values/value.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { type Json, type JsonObject, narrowInteger, setOwn } from '../../machinery/json/value.ts';
import type { Steps } from '../../machinery/steps/steps.ts';

/** A failure that is left to the policy's `failurePolicy`. */
export class MutationError extends Error {}

/** A value may hold another many times at no cost, so the budget of its expression does not bound these. */
const MAX_BYTES = 3 << 20;
const MAX_DEPTH = 250;
const VALUES_PER_STEP = 2000;

const NONE = new CelError('optional.none() dereference');

export const UNREADABLE = 'failed to convert patch object to typed object';

export class JsonBuilder {
  private bytes = 0;
  private values = 0;

  constructor(private readonly isApplied = false) {}

  /** `typeName` is what an object at this place must be called, if that is known. */
  *build(value: Result, typeName: string | undefined, depth = 0): Steps<Json> {
    if (value instanceof CelError) throw new MutationError(value.message);
    this.bytes += typeof value === 'string' || value instanceof Uint8Array ? value.length + 2 : 2;
    if (this.bytes > MAX_BYTES) throw new MutationError(`the patch is larger than ${MAX_BYTES} bytes`);
    if (depth > MAX_DEPTH) throw new MutationError(`the patch nests more than ${MAX_DEPTH} deep`);
    if (++this.values % VALUES_PER_STEP === 0) yield;

    if (value instanceof Optional)
      return yield* this.build(value.value === undefined ? NONE : value.value, undefined, depth + 1);
    if (value instanceof MapValue) return yield* this.object(value, typeName, depth + 1);
    if (!(value instanceof ListValue)) return scalar(value);
    const items: Json[] = [];
    for (let index = 0; index < value.size; index++) {
      const item = value.at(index);
      if (value instanceof ArrayList) this.checkScalar(item, typeName);
      this.checkNested(item, typeName, `element ${index}: associative list with keys may not have non-map elements`);
      items.push(yield* this.build(item, typeName, depth + 1));
    }
    return items;
  }

  private *object(value: MapValue, typeName: string | undefined, depth: number): Steps<JsonObject> {
    const isTyped = value instanceof Built && value.type !== JSON_PATCH;
    if (isTyped && typeName && value.type.name !== typeName)
      throw new MutationError(
        `type mismatch: unexpected type name ${quote(value.type.name)}, expected ${quote(typeName)}, which matches field name path from root Object type`,
      );
    const object: JsonObject = {};
    for (const key of value.keys()) {
      if (typeof key !== 'string') throw new MutationError(`map key ${display(key)} is not a string`);
      this.bytes += key.length;
      const inner = isTyped && typeName ? `${typeName}.${key}` : typeName;
      const item = value.get(key) ?? null;
      if (value instanceof HashMap) this.checkScalar(item, inner);
      if (!isTyped) this.checkNested(item, typeName, `the value of ${quote(key)} must be an Object, and not a map`);
      setOwn(object, key, yield* this.build(item, inner, depth));
    }
    return object;
  }

  /** In an apply configuration, Kubernetes cannot read a map that is written in a list or in another map. */
  private checkNested(item: Result, typeName: string | undefined, why: string): void {
    if (this.isApplied && item instanceof HashMap && !(item instanceof Built)) throw unreadable(typeName, why);
  }

  /** Nor any scalar but a string, a bool, an int or a double. */
  private checkScalar(item: Result, typeName: string | undefined): void {
    if (!this.isApplied || typeof item !== 'object' || item instanceof CelError) return;
    if (!(item instanceof MapValue || item instanceof ListValue || item instanceof Optional))
      throw unreadable(typeName, `an apply configuration cannot hold a value of type ${typeOf(item).name}`);
  }
}

const unreadable = (typeName: string | undefined, why: string): MutationError =>
  new MutationError(`error applying patch: ${UNREADABLE}: ${typeName?.slice(OBJECT.name.length) ?? ''}: ${why}`);

function scalar(value: Exclude<Result, CelError>): Json {
  if (typeof value === 'bigint') return narrowInteger(value);
  if (typeof value === 'number' && !Number.isFinite(value)) throw new MutationError(`${value} is no number in JSON`);
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (value instanceof Uint) return narrowInteger(value.value);
  if (value instanceof Duration || value instanceof Timestamp) return value.toString();
  throw new MutationError(`a value of type ${typeOf(value).name} has no form in JSON`);
}
