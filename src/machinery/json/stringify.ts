// JSON text as Go writes it, byte for byte: clients hash and compare what they get.
import type { Texts } from '../steps/steps.ts';
import { NumberLiteral } from './exact-parser.ts';
import type { Json, JsonObject } from './value.ts';

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to escape
const NEEDS_ESCAPE = /[\0-\x1f"\\<>&\u2028\u2029\ud800-\udfff]/;
const ESCAPED_ONLY_BY_GO = /[<>&\u2028\u2029]/g;

const ESCAPES_OF_GO = [...'<>&\u2028\u2029'].map(
  (character) => [character, `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`] as const,
);

export function stringifyText(text: string): string {
  if (!NEEDS_ESCAPE.test(text)) return `"${text}"`;
  const escaped = JSON.stringify(text);
  if (escaped.search(ESCAPED_ONLY_BY_GO) < 0) return escaped;
  return ESCAPES_OF_GO.reduce((text, [character, spelling]) => text.replaceAll(character, spelling), escaped);
}

/** JSON that has been written already, for `stringify` to take as it is. */
class Written {
  constructor(readonly text: string) {}
}

export const alreadyWritten = (json: string): Json => new Written(json) as unknown as Json;

/** The keys in the order of text, which for `"9"` and `"10"` is not JavaScript's own. */
export const sortedKeys = (object: object): string[] => Object.keys(object).sort();

/** Any value, with its keys sorted. */
export function stringify(value: Json): string {
  if (typeof value === 'string') return stringifyText(value);
  if (typeof value !== 'object' || value === null) return String(value);
  if (value instanceof NumberLiteral || value instanceof Written) return value.text;
  return Array.isArray(value) ? `[${value.map(stringify).join(',')}]` : stringifyObject(value);
}

function stringifyObject(object: JsonObject): string {
  let text = '';
  for (const key of sortedKeys(object)) {
    const item = object[key];
    if (item !== undefined) text += `${text === '' ? '{' : ','}${stringifyText(key)}:${stringify(item)}`;
  }
  return text === '' ? '{}' : `${text}}`;
}

/** Lays out compact JSON with two spaces a level, keeping its order and numbers. It may come in pieces. */
export function indenter(): (json: string) => string {
  let depth = 0;
  const newLine = (): string => `\n${'  '.repeat(depth)}`;
  return (json) =>
    json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\}|\[\]|[{}[\],:]/g, (token) => {
      if (token.length > 1) return token;
      if (token === ':') return ': ';
      if (token === '}' || token === ']') {
        depth--;
        return newLine() + token;
      }
      if (token !== ',') depth++;
      return token + newLine();
    });
}

/** Each value of a deep object gets a margin of thousands of spaces, so even this much can come to megabytes. */
const INDENTED_AT_ONCE = 1024;

/** Lays `json` out in pieces, which end after a comma. */
export function* indentInPieces(json: string, indent = indenter()): Texts {
  let start = 0;
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') {
      for (at++; at < json.length && json[at] !== '"'; at++) if (json[at] === '\\') at++;
    } else if (character === ',' && at - start >= INDENTED_AT_ONCE) {
      yield indent(json.slice(start, at + 1));
      start = at + 1;
    }
  }
  yield indent(json.slice(start));
}

/** As Go writes a struct: its own fields stay in the order given. */
export const stringifyStruct = (fields: JsonObject): string =>
  `{${Object.entries(fields).map(([key, value = null]) => `${stringifyText(key)}:${stringify(value)}`)}}`;
