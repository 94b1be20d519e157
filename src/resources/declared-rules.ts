// The rules that Kubernetes declares in tags on its types. Their causes have other words than the hand-written ones.

import { encodeJson } from '../machinery/codec/encode-json.ts';
import { deepEqual, type Json } from '../machinery/json/value.ts';
import type { Schema } from '../machinery/schema/schema.ts';
import { type Check, Verbatim } from '../machinery/validation/check.ts';
import type { Features } from '../releases/features.ts';

/** Whether clients get the declared causes, for the devices' kinds and CertificateSigningRequests, which have both. */
export const reportsDeclared = (features: Features): boolean =>
  features.has('DeclaredRulesInStages')
    ? features.has('DeclaredRulesInBeta') && features.has('DeclarativeValidationBeta')
    : features.has('DeclarativeValidation') && features.has('DeclarativeValidationTakeover');

/** A value as a declared rule shows it: in the JSON of the public type. */
export const publicForm = (schema: Schema, value: unknown): Verbatim => new Verbatim(encodeJson(schema, value as Json));

/** Exactly one of `fields` must be set. */
export function checkUnion<T extends object>(object: T, fields: readonly (keyof T & string)[], check: Check): void {
  const given = fields.filter((field) => {
    const value = object[field];
    return Array.isArray(value) ? value.length > 0 : value != null;
  });
  const all = fields.map((field) => `\`${field}\``).join(', ');
  if (given.length === 0) check.invalid('', `must specify one of: ${all}`);
  if (given.length > 1) check.invalid(`{${given.join(', ')}}`, `must specify exactly one of: ${all}`);
}

export function checkUnchanged<T extends object>(
  object: T,
  old: T,
  fields: readonly (keyof T & string)[],
  check: Check,
): void {
  for (const field of fields)
    check.at(field).holds(deepEqual(object[field] ?? null, old[field] ?? null), null, 'field is immutable');
}
