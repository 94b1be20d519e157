// Values as Go prints them, which shows in keys, in messages and in YAML that is served.
import { quote } from '../errors/status-error.ts';
import { sortedKeys } from '../json/stringify.ts';
import type { Json } from '../json/value.ts';

/** The shortest digits that give the same float back, with an exponent below 1e-4 and from 1e6. */
export function formatFloat(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'NaN' : value > 0 ? '+Inf' : '-Inf';
  if (Object.is(value, -0)) return '-0';
  const scientific = value.toExponential();
  const exponent = Number(scientific.slice(scientific.indexOf('e') + 1));
  return exponent >= -4 && exponent < 6 ? String(value) : scientific.replace(/(?<=e.)\d$/, '0$&');
}

/** A float that is a key keeps only the digits of a float32: `3.14159265358979` becomes `3.1415927`. */
export function floatKey(value: number): string {
  const single = Math.fround(value);
  if (!Number.isFinite(single)) return Number.isNaN(single) ? '.nan' : single > 0 ? '.inf' : '-.inf';
  if (single === 0) return formatFloat(single);
  let digits = 1;
  while (Math.fround(Number(single.toPrecision(digits))) !== single) digits++;
  return formatFloat(Number(single.toPrecision(digits)));
}

/** Go's `%#v`. */
export function goSyntax(value: Json | undefined, isInside = false): string {
  if (value === null || value === undefined) return isInside ? 'interface {}(nil)' : '<nil>';
  if (typeof value === 'string') return quote(value);
  if (typeof value === 'number' && !Number.isSafeInteger(value)) return formatFloat(value);
  if (typeof value === 'bigint' && value >= 2n ** 63n) return `0x${value.toString(16)}`;
  if (typeof value !== 'object') return String(value);
  if (Array.isArray(value)) return `[]interface {}{${value.map((item) => goSyntax(item, true)).join(', ')}}`;
  const members = sortedKeys(value).map((key) => `${quote(key)}:${goSyntax(value[key], true)}`);
  return `map[interface {}]interface {}{${members.join(', ')}}`;
}
