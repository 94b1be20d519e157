import { isObject, type Json, type JsonObject } from '../json/value.ts';
import { sortInSteps } from '../steps/sort.ts';
import { STEP_SIZE, type Texts } from '../steps/steps.ts';
import { encodeString, LINE_BREAK, MARGIN } from './encode-string.ts';
import { formatFloat } from './go-syntax.ts';
import { compareKeys } from './key-order.ts';

/** A longer key is written after a `?`, on a line of its own. */
const MAX_KEY_BYTES = 128;

const isShortKey = (key: string): boolean => Buffer.byteLength(key) <= MAX_KEY_BYTES && !LINE_BREAK.test(key);

/** A piece has about this many characters, or a step's number of values. */
const PIECE_LENGTH = 64 << 10;

const namesIn = (value: Json): string[] =>
  isObject(value) ? Object.keys(value).filter((key) => value[key] !== undefined) : [];

/** YAML as Kubernetes writes it. Strings are folded at the first space past `width`. */
export const encodeYaml = (root: Json, width = 80): string => [...encodeYamlInPieces(root, width)].join('');

export function* encodeYamlInPieces(root: Json, width = 80): Texts {
  let output = '';
  let values = 0;

  function take(): string {
    const piece = output;
    [output, values] = ['', 0];
    return piece;
  }

  /** Writes whole lines. The first goes on from `lead`, which is the margin and any `- `, `? ` or `: ` after it. */
  function* write(value: Json, lead: string, names = namesIn(value)): Texts {
    if (!hasItems(value) && names.length === 0) return yield* writeScalar(value, lead, lead.length || 2);
    let start = lead;
    const margin = ' '.repeat(lead.length);
    for (const item of hasItems(value) ? value : []) {
      yield* write(item, `${start}- `);
      start = margin;
    }
    for (const key of yield* sortInSteps(names, compareKeys)) {
      const item = (value as JsonObject)[key] as Json;
      if (isShortKey(key)) {
        // Go leaves this key bare, and would then read it back as a merge.
        const name = key === '<<' ? '"<<"' : encodeString(key, { column: 0, indent: 0, width: Infinity });
        const inner = namesIn(item);
        if (hasItems(item) || inner.length > 0) {
          output += `${start}${name}:\n`;
          yield* write(item, hasItems(item) ? margin : `${margin}  `, inner);
        } else yield* writeScalar(item, `${start}${name}: `, margin.length + 2);
      } else {
        yield* write(key, `${start}? `);
        yield* write(item, `${margin}: `);
      }
      start = margin;
    }
  }

  function* writeScalar(value: Json, lead: string, indent: number): Texts {
    const text = typeof value === 'string' ? encodeString(value, { column: lead.length, indent, width }) : bare(value);
    output += lead;
    if (text.includes(MARGIN)) {
      const [margin, length] = [' '.repeat(indent), Math.ceil(PIECE_LENGTH / indent)];
      for (let at = 0; at < text.length; at += length) {
        output += text.slice(at, at + length).replaceAll(MARGIN, margin);
        if (output.length > PIECE_LENGTH) yield take();
      }
    } else output += text;
    if (text[0] !== '|' || !LINE_BREAK.test(text.slice(-1))) output += '\n';
    if (++values > STEP_SIZE || output.length > PIECE_LENGTH) yield take();
  }

  yield* write(root, '');
  yield take();
}

const hasItems = (value: Json): value is Json[] => Array.isArray(value) && value.length > 0;

function bare(value: Exclude<Json, string>): string {
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? '[]' : '{}';
  const isFloat = typeof value === 'number' && !(Number.isInteger(value) && value > -(2 ** 63) && value < 2 ** 64);
  return isFloat ? formatFloat(value) : String(value);
}
