// The checks that many parts of a pod share.
import type { Container, PodSpec } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../../contracts/environment.ts';
import { CONTAINER_LISTS } from '../../../../kind-helpers/pod-containers.ts';
import type { Int64 } from '../../../../machinery/json/value.ts';
import type { Check, Verbatim } from '../../../../machinery/validation/check.ts';
import type { Format } from '../../../../machinery/validation/formats.ts';
import { internalForm } from '../../../../machinery/validation/internal-form.ts';

export const MAX_INT32 = 2 ** 31 - 1;

/** A value of one of the core types, as a message shows it. */
export const shown = ({ catalog }: Environment, type: string, value: unknown): Verbatim => {
  const schema = catalog.type(`core.v1.${type}`);
  return internalForm(Array.isArray(value) ? { kind: 'list', items: schema } : schema, value);
};

export function eachContainer(
  spec: PodSpec,
  check: Check,
  validate: (container: Container, check: Check) => void,
): void {
  for (const list of CONTAINER_LISTS) check.at(list).each(spec[list], validate);
}

export function checkRequired(text: string | undefined, format: Format, check: Check): boolean {
  return check.present(text) && check.matches(text, format);
}

export function checkChoice(text: string | undefined, supported: readonly string[], check: Check): void {
  if (check.present(text)) check.oneOf(text, supported);
}

export const requireFields =
  <Field extends string>(...fields: Field[]) =>
  (source: Partial<Record<Field, unknown>>, check: Check): void => {
    for (const field of fields) check.at(field).present(source[field]);
  };

export function forbidFields<T>(
  holder: T | undefined,
  fields: readonly (keyof T & string)[],
  check: Check,
  why: string,
): void {
  for (const field of fields) if (holder?.[field] !== undefined) check.at(field).forbidden(why);
}

/** Of a user or a group. */
export const checkId = (id: Int64 | undefined, check: Check): boolean => check.between(id, 0, MAX_INT32);

export const hasBackstep = (path: string): boolean => path.includes('..') && `/${path}/`.includes('/../');

export const withoutBacksteps: Format = (path) => (hasBackstep(path) ? ["must not contain '..'"] : []);

export const descendingPath: Format = (path) =>
  path.startsWith('/') ? ['must be a relative path', ...withoutBacksteps(path)] : withoutBacksteps(path);

/** The kubelet keeps names that start with two dots for itself. */
export const fileInVolume: Format = (path) =>
  path.startsWith('..') && !path.startsWith('../')
    ? [...descendingPath(path), "must not start with '..'"]
    : descendingPath(path);

export const isPadded = (text: string): boolean => /^\p{White_Space}|\p{White_Space}$/u.test(text);
