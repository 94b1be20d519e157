import { randomInt } from 'node:crypto';

/** No vowels, so that no words are spelled by chance. */
const ALPHABET = 'bcdfghjklmnpqrstvwxz2456789';
const SUFFIX_LENGTH = 5;
const MAX_NAME_LENGTH = 63;

/** `prefix` and five random characters, as `metadata.generateName` asks. */
export function generateName(prefix: string): string {
  let name = prefix.slice(0, MAX_NAME_LENGTH - SUFFIX_LENGTH).toWellFormed();
  for (let i = 0; i < SUFFIX_LENGTH; i++) name += ALPHABET[randomInt(ALPHABET.length)];
  return name;
}
