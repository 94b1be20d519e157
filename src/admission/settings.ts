// Reads a plugin's settings. A misspelt field would leave a guard off, so it is an error or at least a warning.
import { getOwn, isObject, type Json } from '../machinery/json/value.ts';
import { Check } from '../machinery/validation/check.ts';

/** A list has one shape for its items. An object with the key `*` has keys of the user's choice. */
export type Shape = 'text' | 'integer' | 'any' | [Shape] | { [field: string]: Shape };

function read(value: Json, shape: Shape, check: Check, warn?: (problem: string) => void): unknown {
  const refuse = (wanted: string): void => check.report('FieldValueTypeInvalid', `must be ${wanted}`);
  if (shape === 'any') return value;
  if (shape === 'text') return typeof value === 'string' ? value : refuse('a string');
  if (shape === 'integer') return Number.isSafeInteger(value) ? value : refuse('an integer');
  if (Array.isArray(shape))
    return Array.isArray(value)
      ? value.map((item, at) => read(item, shape[0], check.item(at), warn))
      : refuse('a list');
  if (!isObject(value)) return refuse('an object');
  return Object.fromEntries(
    Object.entries(value).flatMap(([field, member]) => {
      const own = getOwn(shape, field) ?? shape['*'];
      if (!own && warn) warn(`${field}: unknown field, which is ignored`);
      else if (!own) check.at(field).forbidden('unknown field');
      return own && member != null ? [[field, read(member, own, check.at(field), warn)]] : [];
    }),
  );
}

export interface SettingsFormat<T> {
  /** Each `apiVersion` that is taken, with its `kind`. Absent for settings that state neither. */
  readonly kinds?: Readonly<Record<string, string>>;
  readonly fields: { [Field in keyof Required<T>]: Shape };
  /** For settings that kube-apiserver reads leniently: gets each unknown field, which is then no error. */
  warn?(problem: string): void;
  /** Called only for settings that have the right shape. */
  validate?(settings: T, check: Check): void;
}

/** Throws an error that names each bad field. */
export function readSettings<T>(value: Json, { kinds, fields, warn, validate }: SettingsFormat<T>): T {
  const check = Check.root();
  const shape: Shape = kinds ? { apiVersion: 'text', kind: 'text', ...fields } : fields;
  const settings = read(value, shape, check, warn) as T & { apiVersion?: string; kind?: string };
  if (kinds && !check.failed && check.at('apiVersion').oneOf(settings.apiVersion, Object.keys(kinds)))
    check.at('kind').oneOf(settings.kind, [kinds[settings.apiVersion ?? ''] ?? '']);
  if (!check.failed) validate?.(settings, check);
  if (check.failed) throw new Error(check.summary());
  return settings;
}
