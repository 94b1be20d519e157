// npm run catalog:sources -- SOURCES RELEASE
// Writes the packages of a release that has no server to ask. Its other files are edited by hand: see CONTRIBUTING.md.
import { rmSync } from 'node:fs';
import type { ReleaseFacts } from '../../src/releases/format.ts';
import { readFacts, writeFacts, writePackage, writeTypes } from './files.ts';
import { PackageCollector } from './packages.ts';

const [sources, name] = process.argv.slice(2);
if (!sources || !name) throw new Error('usage: npm run catalog:sources -- SOURCES RELEASE');

const { facts, packagesByApiVersion: packages } = new PackageCollector(sources);
const release = { ...readFacts<ReleaseFacts>(name, 'release'), packages };
rmSync(`catalog/${name}/packages`, { recursive: true, force: true });
for (const [packageName, each] of facts) writePackage(name, packageName, each);
writeFacts(name, 'release', release);
writeFacts(name, 'bootstrap', readFacts(name, 'bootstrap'));
writeTypes(name, release, facts);
