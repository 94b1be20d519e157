// npm run catalog -- SOURCES [RELEASE]
// Writes catalog/<release>/ and catalog/types/. CONTRIBUTING.md says what SOURCES holds and which server to run.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { Catalog, CURRENT_RELEASE, RELEASES } from '../../src/releases/catalog.ts';
import { INERT_GATES } from '../../src/releases/feature-gates.ts';
import { isAtLeast, type Minor, rowOf } from '../../src/releases/features.ts';
import type { ReleaseFacts } from '../../src/releases/format.ts';
import { INFERRED, inferRelease } from './inferred.ts';
import { PackageCollector } from './packages.ts';
import { readBootstrap, readDefinitions, readFeatures, readGroupVersions, readVersion } from './reference.ts';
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

const [sources, older] = process.argv.slice(2);
const inference = INFERRED[older ?? ''];
if (!sources || (older && !inference))
  throw new Error(`usage: npm run catalog -- SOURCES [${Object.keys(INFERRED).join(' | ')}]`);

const version = readVersion();
const name = older ?? version.slice(0, version.lastIndexOf('.'));
const { facts, packagesByApiVersion: packages } = new PackageCollector(sources, readDefinitions());
const asked: ReleaseFacts = {
  version,
  packages,
  groupVersions: readGroupVersions(Object.keys(packages)),
  features: readFeatures(),
};
const release = inference ? inferRelease(asked, inference) : asked;

rmSync(`catalog/${name}`, { recursive: true, force: true });
write(`catalog/${name}/release.json`, `${layOut(release, 4)}\n`);
write(`catalog/${name}/bootstrap.json`, `${layOut(readBootstrap(), 2)}\n`);
for (const [packageName, { definitionPrefix, types }] of facts) {
  const sorted = Object.fromEntries(Object.entries(types).sort(([a], [b]) => (a < b ? -1 : 1)));
  write(`catalog/${name}/packages/${packageName}.json`, `${layOut({ definitionPrefix, types: sorted }, 4)}\n`);
}
for (const packageName of Object.values(inference?.borrowed ?? {})) {
  const file = `packages/${packageName}.json`;
  copyFileSync(`catalog/${CURRENT_RELEASE}/${file}`, `catalog/${name}/${file}`);
}

const before = new Catalog(RELEASES.findLast((each) => !isAtLeast(each, name as Minor)) ?? RELEASES[0]).release
  .features;
for (const [gate, isOn] of Object.entries(release.features))
  if (isOn !== (before[gate] ?? false) && !rowOf(gate) && !INERT_GATES.includes(gate))
    console.log(`${gate} is now ${isOn ? 'on' : 'off'}, and has no row in the table of features`);

if (name === CURRENT_RELEASE) {
  rmSync('catalog/types', { recursive: true, force: true });
  for (const packageName of facts.keys()) {
    if (/\.v\d$/.test(packageName)) write(`catalog/types/${packageName}.ts`, typeScriptOf(packageName, facts));
  }
  execFileSync('npx', ['biome', 'check', '--write', 'catalog/types'], { stdio: 'inherit' });
}
