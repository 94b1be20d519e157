import { parseOwnJson } from './parse.ts';
import type { Json } from './value.ts';

const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST] = [0x22, 0x5c, 0x5b, 0x5d];
/** Within a string its second quote would be escaped, so this can only be the end of a key. */
const MANAGED_FIELDS = Buffer.from('"managedFields":[');

/** Where the list closes whose items begin at `start`. */
function endOfList(json: Buffer, start: number): number {
  for (let at = start, depth = 1; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) {
      while (++at < json.length && json[at] !== QUOTE) if (json[at] === BACKSLASH) at++;
    } else if (byte === OPEN_LIST) depth++;
    else if (byte === CLOSE_LIST && --depth === 0) return at;
  }
  return json.length;
}

/**
 * Parses an object that keelson wrote, with the first list named `managedFields` left empty. That list takes as long to
 * parse as all the rest, and those who go through a whole collection have no use for it.
 */
export function skimOwnJson(json: Buffer): Json {
  const keyAt = json.indexOf(MANAGED_FIELDS);
  if (keyAt < 0) return parseOwnJson(json.toString());
  const start = keyAt + MANAGED_FIELDS.length;
  return parseOwnJson(json.toString('utf8', 0, start) + json.toString('utf8', endOfList(json, start)));
}
