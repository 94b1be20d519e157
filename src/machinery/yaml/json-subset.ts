// Clients nearly always apply JSON, which is far quicker to read as JSON. But Go reads it as YAML 1.1, which differs in corners.

import { type Parsed, parseJsonInSteps } from '../json/parse.ts';
import type { Json } from '../json/value.ts';
import { STEP_SIZE, type Steps } from '../steps/steps.ts';

/** Escapes that YAML lacks, characters that it forbids or breaks lines at, broken UTF-8, and a colon away from its key. */
const READ_OTHERWISE = /\\(?:\/|u[dD])|[\x7f-\x9f\u2028\u2029\ufffd-\uffff]|[\t\n\r]:|[\t\n\r ] :/;
/** Even with every character escaped, a key of this length is within YAML's 1,024. */
const SAFE_KEY_LENGTH = 170;

function isReadAlike(value: Json | undefined): boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER && !Object.is(value, -0);
  if (typeof value !== 'object' || value === null) return true;
  if (Array.isArray(value)) return value.every(isReadAlike);
  for (const key in value) if (key.length > SAFE_KEY_LENGTH || !isReadAlike(value[key])) return false;
  return true;
}

/** What `decodeYaml` would return, if the bytes are a JSON object that surely means the same in YAML. */
export function* decodeJsonSubset(bytes: Buffer): Steps<Parsed | undefined> {
  if (bytes[0] !== 0x7b) return undefined;
  const text = bytes.toString();
  if (READ_OTHERWISE.test(text) || text.includes('\t', text.lastIndexOf('}'))) return undefined;
  try {
    const parsed = yield* parseJsonInSteps(text);
    if (text.length > STEP_SIZE * 16) yield;
    return parsed.duplicates.length === 0 && isReadAlike(parsed.value) ? parsed : undefined;
  } catch {
    // YAML's flow style also begins with a brace.
    return undefined;
  }
}
