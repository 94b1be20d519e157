import { existsSync } from 'node:fs';
import { joinApiVersion } from '../../src/machinery/object.ts';
import { CURRENT_RELEASE } from '../../src/releases/catalog.ts';
import { isAtLeast, type Minor } from '../../src/releases/features.ts';
import type { BootstrapFacts, GroupVersionFacts, PackageFacts, ReleaseFacts } from '../../src/releases/format.ts';
import { BUILT_IN_RESOURCES } from '../../src/resources/index.ts';
import { readFacts, writeFacts, writePackage, writeTypes } from './files.ts';
import { gatedRoles } from './gated-roles.ts';
import { PackageCollector } from './packages.ts';
import { readBootstrap, readDefinitions, readDeprecation, readGroupVersions, readVersion } from './reference.ts';

const [sources, older] = process.argv.slice(2);
if (!sources) throw new Error('usage: npm run catalog:betas -- SOURCES [RELEASE]');
const name = (older ?? readVersion().replace(/\.\d+$/, '')) as Minor;
const release = readFacts<ReleaseFacts>(name, 'release');
const { facts, packagesByApiVersion } = new PackageCollector(sources, readDefinitions());
const nameOf = ({ group, version }: GroupVersionFacts): string => joinApiVersion(group, version);
const isBeta = ({ version }: GroupVersionFacts): boolean => version.includes('beta');

/** keelson works in one version of each kind. A release from before that version borrows its types from the default one. */
function borrow(apiVersion: string, kind: string): void {
  const packageName = readFacts<ReleaseFacts>(CURRENT_RELEASE, 'release').packages[apiVersion] as string;
  const file = `packages/${packageName}`;
  const newest = readFacts<PackageFacts>(CURRENT_RELEASE, file);
  const own = existsSync(`catalog/${name}/${file}.json`)
    ? readFacts<PackageFacts>(name, file)
    : { ...newest, types: {} };
  const wanted = new Set([kind, `${kind}List`]);
  for (const type of wanted) {
    const found = newest.types[type];
    if (own.types[type] || !found) continue;
    own.types[type] = found;
    for (const [, used = ''] of JSON.stringify(found).matchAll(new RegExp(`\\b${packageName}\\.(\\w+)`, 'g')))
      wanted.add(used);
  }
  if (!release.packages[apiVersion]) release.borrowed = [...(release.borrowed ?? []), apiVersion];
  release.packages[apiVersion] = packageName;
  writePackage(name, packageName, own);
}

const byDefault = release.groupVersions.map(nameOf);
const betas = readGroupVersions(Object.keys(release.packages)).filter(
  (each) => isBeta(each) && !byDefault.includes(nameOf(each)),
);
release.betaVersions = betas;

for (const each of [...release.groupVersions.filter(isBeta), ...betas]) {
  for (const resource of each.resources) {
    const warning = readDeprecation(nameOf(each), resource);
    const since = /deprecated in v(1\.\d+)/.exec(warning ?? '')?.[1] as Minor | undefined;
    resource.deprecation = isAtLeast(name, since) ? warning : undefined;
  }
}

for (const each of betas) {
  const packageName = packagesByApiVersion[nameOf(each)] as string;
  writePackage(name, packageName, facts.get(packageName) as PackageFacts);
  for (const { name: resource, kind } of each.resources) {
    const defined = BUILT_IN_RESOURCES.find((one) => one.apiVersion === nameOf(each) && one.resource === resource);
    if (defined?.otherForm) borrow(defined.otherForm.of.apiVersion, kind);
  }
}
writeTypes(name, release, facts);

const { features, ...rest } = release;
writeFacts(name, 'release', { ...rest, features });
const bootstrap = readFacts<BootstrapFacts>(name, 'bootstrap');
const gated = gatedRoles(bootstrap, readBootstrap()).filter(({ gate }) => gate in features);
writeFacts(name, 'bootstrap', { ...bootstrap, gated });
