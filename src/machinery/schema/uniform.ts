import type { Schema } from './schema.ts';

const BLANK = {
  kind: undefined,
  declared: undefined,
  definition: undefined,
  goType: undefined,
  fields: undefined,
  fieldsByName: undefined,
  unomitted: undefined,
  wire: undefined,
  items: undefined,
  values: undefined,
  wrapped: undefined,
  enum: undefined,
  listType: undefined,
  listMapKeys: undefined,
  mapType: undefined,
  unions: undefined,
  preservesUnknown: undefined,
  embeddedResource: undefined,
};

/** Gives every schema the same keys in the same order. V8 reads objects of more than four shapes by a slow lookup. */
export const uniform = <S extends Schema>(schema: S): S => Object.assign({ ...BLANK }, schema);
