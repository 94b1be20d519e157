// Values that can never change, so that their JSON need be made only once.
import type { Json } from './value.ts';

/** What it holds follows from the values alone, so servers can share it. */
const encodings = new WeakMap<object, Uint8Array>();

function freeze(value: Json | undefined): void {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(freeze);
}

/** `json` is what `value` is written as without a schema. */
export function makeConstant(value: Json & object, json: Uint8Array): void {
  freeze(value);
  encodings.set(value, json);
}

export const jsonOfConstant = (value: object): Uint8Array | undefined => encodings.get(value);
