// A decoded custom object forgets two things about how it was sent, and kube-apiserver's answers depend on both.
import { NumberLiteral } from '../../machinery/json/exact-parser.ts';
import { getOwn, isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import type { Schema } from '../../machinery/schema/schema.ts';
import { schemaUnder } from './from-declared.ts';

export interface AsSent {
  /** What was decoded, with each number such as `2.0` still a NumberLiteral. */
  readonly json: Json;
  /** The top-level fields that hold such a number. Go takes it for a float, and reads it back as an integer. */
  readonly wholeFloats: Set<string>;
  /** The top-level fields that hold something which a read would prune. Only an apply lets that in. */
  readonly unpruned: Set<string>;
}

/** A symbol goes with the object into its copies, and into no encoding. */
const AS_SENT = Symbol('asSent');

/** Absent for nearly every object: for all that have neither. */
export const asSent = (object: object): AsSent | undefined => (object as { [AS_SENT]?: AsSent })[AS_SENT];

export function noteAsSent(object: object, note: AsSent): void {
  Object.assign(object, { [AS_SENT]: note });
}

/** Whether Go sees a difference, outside the metadata, between the object and itself as it would be read back. */
export function differsFromStored(object: object): boolean {
  const note = asSent(object);
  return note !== undefined && [...note.wholeFloats, ...note.unpruned].some((field) => field !== 'metadata');
}

/** A copy for CEL, which takes no float for an integer: each `2.0` in an integer's place is NaN. */
export function withFloatsAsNaN(schema: Schema | undefined, value: Json, sent: Json | undefined): Json {
  if (sent instanceof NumberLiteral)
    return schema?.kind === 'int64' || schema?.kind === 'intOrString' ? Number.NaN : value;
  if (schema?.kind === 'list' && Array.isArray(value) && Array.isArray(sent))
    return value.map((item, index) => withFloatsAsNaN(schema.items, item, sent[index]));
  if (!schema || !isObject(value) || !isObject(sent)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      key,
      item === undefined ? item : withFloatsAsNaN(schemaUnder(schema, key), item, getOwn(sent, key)),
    ]),
  );
}

/** What the fields that the write takes were sent as, if any of them has a number such as `2.0`. */
export function sentWithFloats(object: object): JsonObject | undefined {
  const note = asSent(object);
  if (!note?.wholeFloats.size) return undefined;
  return Object.fromEntries([...note.wholeFloats].map((field) => [field, getOwn(note.json as JsonObject, field)]));
}

/** Forgets about the top-level fields that a write ignores. */
export function forgetFields(object: object, isIgnored: (field: string) => boolean): void {
  const note = asSent(object);
  if (!note) return;
  for (const fields of [note.wholeFloats, note.unpruned])
    for (const field of fields) if (isIgnored(field)) fields.delete(field);
}
