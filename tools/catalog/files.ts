import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { NEWEST_RELEASE } from '../../src/releases/catalog.ts';
import type { PackageFacts, ReleaseFacts } from '../../src/releases/format.ts';
import { typeScriptOf } from './typescript.ts';

function write(path: string, text: string): void {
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

/** The code is typed by the newest release: its stable versions, and the beta ones that it can serve. */
export function writeTypes(name: string, release: ReleaseFacts, facts: ReadonlyMap<string, PackageFacts>): void {
  if (name !== NEWEST_RELEASE) return;
  const betas = release.betaVersions?.map(({ group, version }) => release.packages[`${group}/${version}`]);
  rmSync('catalog/types', { recursive: true, force: true });
  const wanted = new Set([...facts.keys()].filter((each) => /\.v\d$/.test(each) || betas?.includes(each)));
  for (const packageName of wanted) {
    const text = typeScriptOf(packageName, facts);
    write(`catalog/types/${packageName}.ts`, text);
    for (const [, imported = ''] of text.matchAll(/ from '\.\/(.*)\.ts'/g)) wanted.add(imported);
  }
  execFileSync('npx', ['biome', 'check', '--write', 'catalog/types'], { stdio: 'inherit' });
}
