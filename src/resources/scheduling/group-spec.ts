// What a PodGroup and a Workload's template for one have in common.

import type { PodGroupSchedulingPolicy, PodGroupSpec, PodGroupTemplate } from '#catalog/types/scheduling.v1beta1.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain, type Format } from '../../machinery/validation/formats.ts';
import type { Catalog } from '../../releases/catalog.ts';
import type { Features } from '../../releases/features.ts';
import { checkUnchanged, checkUnion, publicForm } from '../declared-rules.ts';

export const GROUPS_API = 'scheduling.k8s.io/v1beta1';
export const MAX_CLAIMS = 4;
export const MAX_USER_PRIORITY = 1_000_000_000;

type GroupSpec = PodGroupSpec | PodGroupTemplate;

const FIXED = [
  'schedulingConstraints',
  'resourceClaims',
  'disruptionMode',
  'priorityClassName',
  'priority',
  'preemptionPolicy',
] as const;

export function checkRequired(text: string, check: Check, format: Format): void {
  if (check.present(text)) check.matches(text, format);
}

/** A list whose items, of the given type, have distinct names. */
export function checkNamedList<T extends { name: string }>(
  items: readonly T[] | null | undefined,
  check: Check,
  { max, type }: { max: number; type: string },
  catalog: Catalog,
  checkItem: (item: T, at: Check) => void,
): void {
  if (!check.maxItems(items, max)) return;
  const names = new Set<string>();
  check.each(items, (item, at) => {
    if (names.has(item.name)) at.duplicate(publicForm(catalog.type(`scheduling.v1beta1.${type}`), item));
    names.add(item.name);
    checkItem(item, at);
  });
}

export function dropGatedGroupFields(spec: GroupSpec, old: GroupSpec | undefined, features: Features): void {
  if (!features.has('DRAWorkloadResourceClaims') && !old?.resourceClaims) spec.resourceClaims = undefined;
  // The gates of these are alpha in every release, and cannot be opened here.
  if (!old?.schedulingConstraints) spec.schedulingConstraints = undefined;
  if (old?.preemptionPolicy === undefined) spec.preemptionPolicy = undefined;
}

/** An update can only change how many pods a gang needs. */
export function checkGroupSpec(spec: GroupSpec, check: Check, old: GroupSpec | undefined, catalog: Catalog): void {
  checkPolicy(spec.schedulingPolicy, check.at('schedulingPolicy'), old?.schedulingPolicy);
  if (old) {
    checkUnchanged(spec, old, FIXED, check);
    return;
  }
  const { resourceClaims, disruptionMode, priorityClassName, priority = 0 } = spec;
  const list = { max: MAX_CLAIMS, type: 'PodGroupResourceClaim' };
  checkNamedList(resourceClaims, check.at('resourceClaims'), list, catalog, (claim, at) => {
    const sources = ['resourceClaimName', 'resourceClaimTemplateName'] as const;
    checkUnion(claim, sources, at);
    checkRequired(claim.name, at.at('name'), dnsLabel);
    for (const field of sources) if (claim[field] !== undefined) at.at(field).matches(claim[field], dnsSubdomain);
  });
  if (disruptionMode) checkUnion(disruptionMode, ['single', 'all'], check.at('disruptionMode'));
  if (priorityClassName) check.at('priorityClassName').matches(priorityClassName, dnsSubdomain);
  check
    .at('priority')
    .holds(priority <= MAX_USER_PRIORITY, priority, `must be less than or equal to ${MAX_USER_PRIORITY}`);
}

function checkPolicy(policy: PodGroupSchedulingPolicy, check: Check, old: PodGroupSchedulingPolicy | undefined): void {
  const { gang } = policy;
  checkUnion(policy, ['basic', 'gang'], check);
  if (old) checkUnchanged(policy, old, ['basic'], check);
  if (old && !gang !== !old.gang)
    check.at('gang').invalid(null, gang ? 'field cannot be set once created' : 'field cannot be cleared once set');
  else if (gang && check.at('gang.minCount').present(gang.minCount))
    check.at('gang.minCount').holds(gang.minCount >= 1, gang.minCount, 'must be greater than or equal to 1');
}
