const SURROGATE = /[\ud800-\udfff]/;

/** CEL counts code points, and JavaScript UTF-16 units. Without surrogates they are the same. */
export const hasSurrogates = (text: string): boolean => SURROGATE.test(text);

const widthAt = (text: string, offset: number): number => ((text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1);

export function codePointCount(text: string): number {
  if (!hasSurrogates(text)) return text.length;
  let count = 0;
  for (let offset = 0; offset < text.length; offset += widthAt(text, offset)) count++;
  return count;
}

/** Where the code point with this index starts. */
export function offsetOfCodePoint(text: string, index: number): number {
  if (!hasSurrogates(text)) return index;
  let offset = 0;
  for (let count = 0; count < index; count++) offset += widthAt(text, offset);
  return offset;
}

/** Go's `%g`: the shortest digits, with an exponent from `10^largest` up. */
export function formatDouble(value: number, largest = 6): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'NaN' : value > 0 ? '+Inf' : '-Inf';
  if (Object.is(value, -0)) return '-0';
  const scientific = value.toExponential();
  const exponent = Number(scientific.slice(scientific.indexOf('e') + 1));
  return exponent < -4 || exponent >= largest ? scientific.replace(/([+-])(\d)$/, '$10$2') : String(value);
}
