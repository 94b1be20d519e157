import type { GroupVersionKind } from '#catalog/types/meta.v1.ts';
import type { ServedGroupVersion } from '../contracts/resources.ts';

export function groupVersionKind(apiVersion: string, kind: string): GroupVersionKind {
  const slash = apiVersion.indexOf('/');
  return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1), kind };
}

/** The versions of each group. Groups and versions keep their order, so the first version is the preferred one. */
export function versionsByGroup(groupVersions: readonly ServedGroupVersion[]): Map<string, ServedGroupVersion[]> {
  const groups = new Map<string, ServedGroupVersion[]>();
  for (const groupVersion of groupVersions) {
    const versions = groups.get(groupVersion.group);
    if (versions) versions.push(groupVersion);
    else groups.set(groupVersion.group, [groupVersion]);
  }
  return groups;
}

/** Orders text as Go does, whatever the locale. */
export const compareText = (a: string, b: string): number => Number(a > b) - Number(a < b);
