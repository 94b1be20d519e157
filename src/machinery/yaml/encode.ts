import { isObject, type Json } from '../json/value.ts';
import { encodeString, LINE_BREAK } from './encode-string.ts';
import { formatFloat } from './go-syntax.ts';
import { compareKeys } from './key-order.ts';

/** A longer key is written after a `?`, on a line of its own. */
const MAX_KEY_BYTES = 128;

const isShortKey = (key: string): boolean => Buffer.byteLength(key) <= MAX_KEY_BYTES && !LINE_BREAK.test(key);

/** YAML as Kubernetes writes it. Strings are folded at the first space past `width`. */
export function encodeYaml(root: Json, width = 80): string {
  let output = '';

  /** Writes whole lines. The first goes on from `lead`, which is the margin and any `- `, `? ` or `: ` after it. */
  function write(value: Json, lead: string): void {
    const members = isObject(value) ? Object.keys(value).filter((key) => value[key] !== undefined) : [];
    let start = lead;
    const margin = ' '.repeat(lead.length);
    if (Array.isArray(value) && value.length > 0) {
      for (const item of value) {
        write(item, `${start}- `);
        start = margin;
      }
    } else if (isObject(value) && members.length > 0) {
      for (const key of members.sort(compareKeys)) {
        writeMember(key, value[key] as Json, start, margin);
        start = margin;
      }
    } else writeScalar(value, lead, lead.length || 2);
  }

  function writeMember(key: string, value: Json, start: string, margin: string): void {
    if (!isShortKey(key)) {
      write(key, `${start}? `);
      write(value, `${margin}: `);
      return;
    }
    // Go leaves this key bare, and would then read it back as a merge.
    const name = key === '<<' ? '"<<"' : encodeString(key, { column: 0, indent: 0, width: Infinity });
    if (typeof value === 'object' && value !== null && Object.values(value).some((item) => item !== undefined)) {
      output += `${start}${name}:\n`;
      write(value, Array.isArray(value) ? margin : `${margin}  `);
    } else writeScalar(value, `${start}${name}: `, margin.length + 2);
  }

  function writeScalar(value: Json, lead: string, indent: number): void {
    const text = typeof value === 'string' ? encodeString(value, { column: lead.length, indent, width }) : bare(value);
    output += text[0] === '|' && LINE_BREAK.test(text.slice(-1)) ? lead + text : `${lead}${text}\n`;
  }

  write(root, '');
  return output;
}

function bare(value: Exclude<Json, string>): string {
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? '[]' : '{}';
  const isFloat = typeof value === 'number' && !(Number.isInteger(value) && value > -(2 ** 63) && value < 2 ** 64);
  return isFloat ? formatFloat(value) : String(value);
}
