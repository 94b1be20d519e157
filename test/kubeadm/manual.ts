// The tests run the commands that the manual prints, so that those cannot go out of date.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const REPOSITORY = join(import.meta.dirname, '../..');

/** The shell blocks under a heading of a page in docs/. */
export function stepsOf(page, heading) {
  const sections = readFileSync(join(REPOSITORY, 'docs', page), 'utf8').split(/^#{2,} /m);
  const section = sections.find((each) => each.startsWith(`${heading}\n`)) ?? '';
  const blocks = [...section.matchAll(/^ *```sh\n(.*?)^ *```$/gms)].map(([, script]) => script);
  if (blocks.length === 0) throw new Error(`${page} has no commands under "${heading}"`);
  return blocks;
}
