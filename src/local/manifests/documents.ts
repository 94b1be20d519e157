// A file's text as kubectl divides it: JSON values one after another, or YAML documents.
import { DecodeError } from '../../machinery/json/exact-parser.ts';
import { parseJson } from '../../machinery/json/parse.ts';
import type { Json } from '../../machinery/json/value.ts';
import { decodeYaml } from '../../machinery/yaml/decode.ts';

interface Document {
  text: string;
  readonly linesBefore: number;
  /** It begins a stream of JSON values, or follows another in one. */
  readonly isJson: boolean;
}

const JSON_START = /\s*[{[]/y;

/** Where the object or array that begins at `start` ends, or else the text. */
function endOfJson(text: string, start: number): number {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '"') inString = !inString;
    else if (inString) at += character === '\\' ? 1 : 0;
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && --depth === 0) return at + 1;
  }
  return text.length;
}

function isJson(text: string): boolean {
  try {
    parseJson(text);
    return true;
  } catch {
    return false;
  }
}

/** YAML forbids its markers inside any value, so lines are enough. Documents with nothing in them are left out. */
function splitYaml(text: string, linesBefore: number): Document[] {
  const documents: Document[] = [];
  let current: Document | undefined;
  for (const [index, saved] of text.split(/(?<=\n|\r(?!\n))/).entries()) {
    // Files that were joined have their byte order marks in the middle.
    const line = saved.replace(/^\ufeff/, '');
    const isMarker = /^(?:---#|(?:---|\.\.\.)(?:\s|$))/.test(line);
    if (isMarker) current = undefined;
    if (!current && /^(?:%|\s*(?:#|$))/.test(isMarker ? line.slice(3) : line)) continue;
    if (!current) {
      current = { text: '', linesBefore: linesBefore + index, isJson: false };
      documents.push(current);
    }
    // kubectl ends the last line too, which shows in a block scalar.
    current.text += /[\n\r]$/.test(line) ? line : `${line}\n`;
  }
  return documents;
}

export function splitDocuments(text: string): Document[] {
  const documents: Document[] = [];
  let at = 0;
  let linesBefore = 0;
  for (JSON_START.lastIndex = 0; JSON_START.test(text); JSON_START.lastIndex = at) {
    const value = text.slice(at, endOfJson(text, at));
    // YAML's flow style also begins with a bracket.
    if (!isJson(value)) break;
    documents.push({ text: value, linesBefore, isJson: true });
    at += value.length;
    linesBefore += value.split('\n').length - 1;
  }
  return [...documents, ...splitYaml(text.slice(at), linesBefore)];
}

/** Unlike kubectl, this refuses to drop anything: one of two values for a key, or what follows the document's end. */
export function readDocument({ text, linesBefore, isJson }: Document): Json {
  if (isJson) {
    const { value, duplicates } = parseJson(text);
    if (duplicates.length > 0) throw new DecodeError(duplicates[0]);
    return value;
  }
  const { value, contradiction, unreadLine } = decodeYaml(text, linesBefore);
  if (contradiction) throw new DecodeError(contradiction);
  if (unreadLine)
    throw new DecodeError(`line ${unreadLine}: the document has ended; indent this, or put --- before it`);
  return value;
}
