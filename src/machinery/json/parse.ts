import { finish, type Steps } from '../steps/steps.ts';
import { ExactParser, MAX_DEPTH, type ParseOptions } from './exact-parser.ts';
import type { Json } from './value.ts';

export interface Parsed {
  value: Json;
  /** One message for each key that was given twice. */
  duplicates: string[];
}

const [QUOTE, BACKSLASH, COLON, COMMA, DOT, ZERO, NINE] = [0x22, 0x5c, 0x3a, 0x2c, 0x2e, 0x30, 0x39];

/**
 * Counts the members of all objects in `text`, or returns -1 if it holds something that `JSON.parse` would hide
 * or lose: great depth, a fraction or exponent (`80.0` is no integer in Go), or an integer past 2^53.
 */
function countMembers(text: string): number {
  let members = 0;
  let depth = 0;
  let digits = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code >= ZERO && code <= NINE) {
      if (++digits > 15) return -1;
      continue;
    }
    if (digits > 0 && (code === DOT || (code | 0x20) === 0x65)) return -1;
    digits = 0;
    if (code === QUOTE) {
      for (at++; at < text.length; at++) {
        const inner = text.charCodeAt(at);
        if (inner === QUOTE) break;
        // An escape such as \ud800 may be half a surrogate pair, which Go replaces.
        if (inner === BACKSLASH && text.charCodeAt(++at) === 0x75 && (text.charCodeAt(at + 1) | 0x20) === 0x64)
          return -1;
      }
    } else if (code === COLON) members++;
    else if ((code | 0x20) === 0x7b && ++depth > MAX_DEPTH) return -1;
    else if ((code | 0x20) === 0x7d) depth--;
  }
  return members;
}

function countKeys(value: Json | undefined): number {
  if (typeof value !== 'object' || value === null) return 0;
  let keys = 0;
  if (Array.isArray(value)) for (const item of value) keys += countKeys(item);
  else for (const key in value) keys += 1 + countKeys(value[key]);
  return keys;
}

/** Undefined where it takes the exact parser, which also words errors as clients know them. */
function parseNatively(text: string): Parsed | undefined {
  const members = countMembers(text);
  if (members < 0) return undefined;
  try {
    const value = JSON.parse(text) as Json;
    return countKeys(value) === members ? { value, duplicates: [] } : undefined;
  } catch {
    return undefined;
  }
}

/** Parses a client's JSON as Go does. Throws a DecodeError. */
export function parseJson(text: string, options: ParseOptions = {}): Parsed {
  return parseNatively(text) ?? finish(parseExactly(text, options));
}

export function* parseJsonInSteps(text: string, options: ParseOptions = {}): Steps<Parsed> {
  return (hasManyValues(text) ? undefined : parseNatively(text)) ?? (yield* parseExactly(text, options));
}

function* parseExactly(text: string, options: ParseOptions): Steps<Parsed> {
  const parser = new ExactParser(text, options);
  return { value: yield* parser.inSteps(), duplicates: parser.duplicates };
}

/** `JSON.parse` cannot stop halfway. For this many values it takes some 20 ms at worst. */
const MAX_NATIVE_VALUES = 32_768;

function hasManyValues(text: string): boolean {
  if (text.length <= MAX_NATIVE_VALUES) return false;
  let values = 0;
  for (let at = 0; at < text.length && values <= MAX_NATIVE_VALUES; at++) {
    const code = text.charCodeAt(at);
    if (code === COMMA || (code | 0x20) === 0x7b) values++;
    else if (code === QUOTE) {
      for (at++; at < text.length && text.charCodeAt(at) !== QUOTE; at++) if (text.charCodeAt(at) === BACKSLASH) at++;
    }
  }
  return values > MAX_NATIVE_VALUES;
}

const hasBigInteger = (text: string): boolean => /[:,[]-?\d{16}/.test(text);

const ownParser = (text: string): ExactParser => new ExactParser(text, { maxDepth: Infinity });

/** Parses JSON that keelson wrote, where only big integers need care. */
export function parseOwnJson(text: string): Json {
  return hasBigInteger(text) ? ownParser(text).parse() : (JSON.parse(text) as Json);
}

export function* parseOwnJsonInSteps(text: string): Steps<Json> {
  return hasManyValues(text) ? yield* ownParser(text).inSteps() : parseOwnJson(text);
}
