import type { PodTemplateSpec } from '#catalog/types/core.v1.ts';
import { containersOf } from '../../kinds/pod-containers.ts';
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
  { control: restricted.safeVolumes, since: 0, replaces: baseline.hostPaths },
  { control: restricted.nonRoot, since: 0 },
  { control: restricted.nonRootUser, since: 23 },
  { control: restricted.seccompConfined, since: 19, replaces: baseline.seccompNotUnconfined },
];

export function violationsOf({ metadata, spec }: PodTemplateSpec, standard: Standard): Violation[] {
  if (isOpen(standard)) return [];
  const minor = standard.version === 'latest' ? Infinity : Number(standard.version.slice('v1.'.length));
  const added = standard.level === 'restricted' ? RESTRICTED.filter(({ since }) => since <= minor) : [];
  const kept = BASELINE.filter((control) => !added.some(({ replaces }) => replaces === control));
  const pod = { annotations: metadata.annotations ?? {}, spec, containers: containersOf(spec), minor };
  return [...kept, ...added.map(({ control }) => control)].flatMap((control) => control(pod) ?? []);
}
