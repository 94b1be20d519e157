import type { PodTemplateSpec } from '#catalog/types/core.v1.ts';
import { containersOf } from '../../kind-helpers/pod-containers.ts';
import type { Catalog } from '../../releases/catalog.ts';
import * as baseline from './baseline.ts';
import type { Control, Violation } from './control.ts';
import { isOpen, type Standard } from './policy.ts';
import * as restricted from './restricted.ts';

// Both lists are in the order in which violations are reported.
const BASELINE: readonly Control[] = [
  baseline.appArmor,
  baseline.defaultCapabilities,
  baseline.hostNamespaces,
  baseline.hostPaths,
  baseline.hostPorts,
  baseline.probeHosts,
  baseline.privileged,
  baseline.procMount,
  baseline.seLinux,
  baseline.seccompNotUnconfined,
  baseline.sysctls,
  baseline.hostProcess,
];

const RESTRICTED: readonly { control: Control; since: number; replaces?: Control }[] = [
  { control: restricted.noEscalation, since: 8 },
  { control: restricted.noCapabilities, since: 22, replaces: baseline.defaultCapabilities },
  // The same check, but a user namespace does not spare it.
  { control: (pod) => baseline.procMount(pod), since: 35, replaces: baseline.procMount },
  { control: restricted.safeVolumes, since: 0, replaces: baseline.hostPaths },
  { control: restricted.nonRoot, since: 0 },
  { control: restricted.nonRootUser, since: 23 },
  { control: restricted.seccompConfined, since: 19, replaces: baseline.seccompNotUnconfined },
];

const minorOf = (version: string): number => Number(version.slice(version.indexOf('.') + 1));

/** Root in a user namespace is nobody on the host. */
const MOOT_IN_USER_NAMESPACE = [baseline.procMount, restricted.nonRoot, restricted.nonRootUser];

/** A server knows no standard that is newer than itself. */
export function violationsOf(
  { metadata, spec }: PodTemplateSpec,
  standard: Standard,
  { name, features }: Catalog,
): Violation[] {
  if (isOpen(standard)) return [];
  const minor = Math.min(minorOf(name), standard.version === 'latest' ? Infinity : minorOf(standard.version));
  const added = standard.level === 'restricted' ? RESTRICTED.filter(({ since }) => since <= minor) : [];
  const kept = BASELINE.filter((control) => !added.some(({ replaces }) => replaces === control));
  const pod = { annotations: metadata.annotations ?? {}, spec, containers: containersOf(spec), minor };
  const knowsUserNamespaces = minor >= 35 || features.has('UserNamespacesPodSecurityStandards');
  const spared = spec.hostUsers === false && knowsUserNamespaces ? MOOT_IN_USER_NAMESPACE : [];
  return [...kept, ...added.map(({ control }) => control)]
    .filter((control) => !spared.includes(control))
    .flatMap((control) => control(pod) ?? []);
}
