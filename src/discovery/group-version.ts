import type { GroupVersionKind } from '#catalog/types/meta.v1.ts';
import type { ServedGroupVersion } from '../contracts/resources.ts';
import { compareText } from '../machinery/text-order.ts';

export function groupVersionKind(apiVersion: string, kind: string): GroupVersionKind {
  const slash = apiVersion.indexOf('/');
  return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1), kind };
}

/**
 * The versions of each group, with the groups by falling priority and then by `tieBreak`. Versions keep their order,
 * so the first is the preferred one.
 */
export function versionsByGroup(
  groupVersions: readonly ServedGroupVersion[],
  tieBreak: (groupVersion: ServedGroupVersion) => string,
): Map<string, ServedGroupVersion[]> {
  const ranked = groupVersions.toSorted(
    (a, b) => b.groupPriority - a.groupPriority || compareText(tieBreak(a), tieBreak(b)),
  );
  const groups = new Map<string, ServedGroupVersion[]>(ranked.map(({ group }) => [group, []]));
  for (const groupVersion of groupVersions) groups.get(groupVersion.group)?.push(groupVersion);
  return groups;
}
