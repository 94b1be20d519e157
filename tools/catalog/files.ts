import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { PackageFacts } from '../../src/releases/format.ts';

export function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** JSON with everything below `depth` on one line, so that a diff shows one fact a line. */
function layOut(value: unknown, depth: number): string {
  if (depth === 0 || typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[\n${value.map((item) => layOut(item, depth - 1)).join(',\n')}\n]`;
  const members = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{\n${members.map(([key, item]) => `${JSON.stringify(key)}:${layOut(item, depth - 1)}`).join(',\n')}\n}`;
}

export const readFacts = <T>(release: string, file: string): T =>
  JSON.parse(readFileSync(`catalog/${release}/${file}.json`, 'utf8')) as T;

export const writeFacts = (release: string, file: string, facts: object): void =>
  write(`catalog/${release}/${file}.json`, `${layOut(facts, file === 'bootstrap' ? 2 : 4)}\n`);

export function writePackage(release: string, name: string, { definitionPrefix, types }: PackageFacts): void {
  const sorted = Object.fromEntries(Object.entries(types).sort(([a], [b]) => (a < b ? -1 : 1)));
  writeFacts(release, `packages/${name}`, { definitionPrefix, types: sorted });
}
