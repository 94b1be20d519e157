// The documents under /api and /apis, which tell a client what is served.

import { createHash } from 'node:crypto';
import type { APIGroupDiscoveryList, APIResourceDiscovery } from '#catalog/types/apidiscovery.v2.ts';
import type { APIGroup, APIGroupList, APIResource, APIResourceList, APIVersions } from '#catalog/types/meta.v1.ts';
import type { ResourceInfo, ServedGroupVersion } from '../contracts/resources.ts';
import { compareText } from '../machinery/text-order.ts';
import { inDiscoveryOrder } from '../registry/resource-table.ts';
import { groupVersionKind, versionsByGroup } from './group-version.ts';

const unlessEmpty = <T>(list: readonly T[] | undefined): T[] | undefined => (list?.length ? [...list] : undefined);

/** `/api`. The core group's documents have no `apiVersion`. */
export function apiVersions(serverAddress: string): APIVersions {
  return {
    kind: 'APIVersions',
    versions: ['v1'],
    serverAddressByClientCIDRs: [{ clientCIDR: '0.0.0.0/0', serverAddress }],
  };
}

const asRegistered = (groupVersions: readonly ServedGroupVersion[]): ServedGroupVersion[] =>
  groupVersions.map((each) => ({ ...each, ...each.registeredPriorities })).sort(inDiscoveryOrder);

/** `/apis`. Groups of equal priority are in the order of their APIServices' names. */
export function groupList(groupVersions: readonly ServedGroupVersion[]): APIGroupList {
  const byGroup = versionsByGroup(asRegistered(groupVersions), (each) => `${each.version}.${each.group}`);
  const groups = [...byGroup].flatMap(([name, versions]) => namedGroup(name, versions) ?? []);
  return { kind: 'APIGroupList', apiVersion: 'v1', groups };
}

/** `/apis/<name>` */
export function group(groupVersions: readonly ServedGroupVersion[], name: string): APIGroup | undefined {
  const versions = asRegistered(groupVersions.filter((groupVersion) => groupVersion.group === name));
  const found = namedGroup(name, versions);
  return found && { kind: 'APIGroup', apiVersion: 'v1', ...found };
}

function namedGroup(name: string, served: readonly ServedGroupVersion[]): APIGroup | undefined {
  const versions = served.map(({ apiVersion, version }) => ({ groupVersion: apiVersion, version }));
  const [preferredVersion] = versions;
  return name && preferredVersion ? { name, versions, preferredVersion } : undefined;
}

/** `/api/v1` or `/apis/<group>/<version>` */
export function resourceList(groupVersion: ServedGroupVersion, withHashes = true): APIResourceList {
  return {
    kind: 'APIResourceList',
    apiVersion: groupVersion.group ? 'v1' : undefined,
    groupVersion: groupVersion.apiVersion,
    resources: groupVersion.resources.flatMap((resource) => listedResources(resource, withHashes || resource.custom)),
  };
}

function listedResources(resource: ResourceInfo, withHash: boolean): APIResource[] {
  const { name, singularName, namespaced, kind } = resource;
  const subresources = resource.subresources.map((subresource) => ({
    name: `${name}/${subresource.name}`,
    singularName: '',
    namespaced,
    ...(subresource.apiVersion === resource.apiVersion
      ? { kind: subresource.kind }
      : groupVersionKind(subresource.apiVersion, subresource.kind)),
    verbs: [...subresource.verbs],
  }));
  return [
    {
      name,
      singularName,
      namespaced,
      kind,
      verbs: [...resource.verbs],
      shortNames: unlessEmpty(resource.shortNames),
      categories: unlessEmpty(resource.categories),
      storageVersionHash: withHash && resource.storedAs ? storageVersionHash(resource.storedAs, kind) : undefined,
    },
    ...subresources,
  ];
}

function storageVersionHash(apiVersion: string, kind: string): string {
  const stored = groupVersionKind(apiVersion, kind);
  return createHash('sha256').update(`${stored.group}/${stored.version}/${kind}`).digest().toString('base64', 0, 8);
}

/** `/api` or `/apis` with every version and resource below it, for clients that ask for `apidiscovery.k8s.io`. */
export function aggregatedDiscovery(
  groupVersions: readonly ServedGroupVersion[],
  root: 'api' | 'apis',
  discoveryVersion = 'v2',
): APIGroupDiscoveryList {
  const below = groupVersions.filter((groupVersion) => (groupVersion.group === '') === (root === 'api'));
  return {
    kind: 'APIGroupDiscoveryList',
    apiVersion: `apidiscovery.k8s.io/${discoveryVersion}`,
    metadata: {},
    items: [...versionsByGroup(below, (each) => each.group)].map(([name, versions]) => ({
      metadata: name ? { name } : {},
      versions: versions.map(({ version, resources, remote }) => ({
        version,
        resources: unlessEmpty(
          remote?.resources ?? resources.toSorted((a, b) => compareText(a.name, b.name)).map(aggregatedResource),
        ),
        freshness: remote?.isStale ? 'Stale' : 'Current',
      })),
    })),
  };
}

function aggregatedResource(resource: ResourceInfo): APIResourceDiscovery {
  // A built-in resource names a group and version only where they are not its own.
  const responseKind = ({ apiVersion, kind }: { apiVersion: string; kind: string }) =>
    groupVersionKind(resource.custom || apiVersion !== resource.apiVersion ? apiVersion : '', kind);
  return {
    resource: resource.name,
    responseKind: responseKind(resource),
    scope: resource.namespaced ? 'Namespaced' : 'Cluster',
    singularResource: resource.singularName,
    verbs: [...resource.verbs],
    shortNames: unlessEmpty(resource.shortNames),
    categories: unlessEmpty(resource.categories),
    subresources: unlessEmpty(
      resource.subresources.map((subresource) => ({
        subresource: subresource.name,
        responseKind: responseKind(subresource),
        verbs: [...subresource.verbs],
      })),
    ),
  };
}
