// Import this on demand, since it brings the encoder.
import { parseOwnJsonInSteps } from '../machinery/json/parse.ts';
import type { Steps, Texts } from '../machinery/steps/steps.ts';
import { encodeYamlInPieces } from '../machinery/yaml/encode.ts';

/**
 * An object takes more memory than its text, so it is not kept while a client reads. Only margins can make a text
 * longer than this, and the rest of such a one is written as the client reads it.
 */
const WRITTEN_AHEAD = 16 << 20;

/** With `asItem`, as the only item of a list. */
export function* yamlOf(json: string, asItem = false): Steps<Texts> {
  const value = yield* parseOwnJsonInSteps(json);
  const rest = encodeYamlInPieces(asItem ? [value] : value);
  const written: string[] = [];
  for (let length = 0; length < WRITTEN_AHEAD; ) {
    const { done, value: piece = '' } = rest.next();
    if (done) break;
    // This also makes one flat string of the many that it was joined from.
    length += Buffer.byteLength(piece as string);
    if (written.push(piece as string) > 1) yield;
  }
  return chain(written, rest);
}

function* chain(first: readonly string[], rest: Texts): Texts {
  yield* first;
  yield* rest;
}
