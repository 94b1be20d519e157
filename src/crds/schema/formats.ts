import type { Features } from '../../releases/features.ts';
import type { Declared } from './from-declared.ts';
import { findFormat } from './string-formats.ts';

const NUMBER_FORMATS: ReadonlyMap<string, readonly string[]> = new Map([
  ['integer', ['int32', 'int64']],
  ['number', ['float', 'double']],
]);

/** A node's `format`, unless the release ignores it. */
export function knownFormat({ type, format }: Declared, features: Features): string | undefined {
  if (!format) return undefined;
  if (type && type !== 'string' && features.has('CustomNumberFormats'))
    return NUMBER_FORMATS.get(type)?.includes(format) ? format : undefined;
  return findFormat(format, features) ? format : undefined;
}
