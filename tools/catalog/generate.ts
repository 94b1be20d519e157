// npm run catalog -- SOURCES [RELEASE]
// Writes catalog/<release>/ and catalog/types/. CONTRIBUTING.md says what SOURCES holds and which server to run.

import { copyFileSync, rmSync } from 'node:fs';
import { Catalog, CURRENT_RELEASE, RELEASES } from '../../src/releases/catalog.ts';
import { INERT_GATES } from '../../src/releases/feature-gates.ts';
import { isAtLeast, type Minor, rowOf } from '../../src/releases/features.ts';
import type { ReleaseFacts } from '../../src/releases/format.ts';
import { writeFacts, writePackage, writeTypes } from './files.ts';
import { INFERRED, inferRelease } from './inferred.ts';
import { PackageCollector } from './packages.ts';
import { readBootstrap, readDefinitions, readFeatures, readGroupVersions, readVersion } from './reference.ts';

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
writeFacts(name, 'release', release);
writeFacts(name, 'bootstrap', readBootstrap());
for (const [packageName, each] of facts) writePackage(name, packageName, each);
for (const packageName of Object.values(inference?.borrowed ?? {})) {
  const file = `packages/${packageName}.json`;
  copyFileSync(`catalog/${CURRENT_RELEASE}/${file}`, `catalog/${name}/${file}`);
}

const before = new Catalog(RELEASES.findLast((each) => !isAtLeast(each, name as Minor)) ?? RELEASES[0]).release
  .features;
for (const [gate, isOn] of Object.entries(release.features))
  if (isOn !== (before[gate] ?? false) && !rowOf(gate) && !INERT_GATES.includes(gate))
    console.log(`${gate} is now ${isOn ? 'on' : 'off'}, and has no row in the table of features`);

writeTypes(name, release, facts);
