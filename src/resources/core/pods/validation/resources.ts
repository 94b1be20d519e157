// Requests, limits and claims, of a container and of a pod as a whole.
import type { PodResourceClaim, ResourceClaim, ResourceRequirements } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../../contracts/environment.ts';
import { canOvercommit, isHugePages, isPodLevelResource } from '../../../../kind-helpers/pod-resource-names.ts';
import { compareQuantities, containerTotals } from '../../../../kind-helpers/pod-resources.ts';
import { hadEmptyList } from '../../../../machinery/codec/empty-lists.ts';
import { getOwn } from '../../../../machinery/json/value.ts';
import { Quantity, QuantityError } from '../../../../machinery/quantity.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../../../machinery/validation/formats.ts';
import type { PodContext } from './context.ts';
import { shown } from './formats.ts';
import { checkContainerResourceName, checkResourceName, checkResourceQuantity } from './resource-names.ts';

/** A message names this many of a pod's claims at most, since each of many causes may list them. */
const MAX_CLAIMS_LISTED = 100;

export function isPartialHugePage(name: string, quantity: string): boolean {
  if (!isHugePages(name)) return false;
  try {
    const page = Quantity.parse(name.slice('hugepages-'.length));
    return page.sign <= 0 || !page.isInteger || Quantity.parse(quantity).scaled() % page.scaled() !== 0n;
  } catch (error) {
    if (error instanceof QuantityError) return true;
    throw error;
  }
}

export function checkResources(
  { limits, requests, claims }: ResourceRequirements,
  check: Check,
  { allow, claimNames }: Pick<PodContext, 'allow' | 'claimNames'>,
  checkName = checkContainerResourceName,
): void {
  let hasHugePages = false;
  function checkAmount(name: string, quantity: string, at: Check): void {
    checkName(name, at);
    checkResourceQuantity(name, quantity, at);
    hasHugePages ||= isHugePages(name);
    if (!allow.partialHugePages && isPartialHugePage(name, quantity))
      at.invalid(quantity, `${quantity} is not positive integer multiple of ${name}`);
  }

  const [atLimits, atRequests] = [check.at('limits'), check.at('requests')];
  for (const name in limits) checkAmount(name, limits[name] as string, atLimits.item(name));
  for (const name in requests) {
    const [request, limit] = [requests[name] as string, getOwn(limits, name)];
    checkAmount(name, request, atRequests.item(name));
    const excess = limit === undefined ? 0 : compareQuantities(request, limit);
    if (canOvercommit(name)) {
      if (excess > 0) atRequests.invalid(request, `must be less than or equal to ${name} limit of ${limit}`);
    } else if (atLimits.present(limit, 'Limit must be set for non overcommitable resources') && excess !== 0) {
      atRequests.invalid(request, `must be equal to ${name} limit of ${limit}`);
    }
  }
  if (hasHugePages && ![limits, requests].some((list) => list?.cpu ?? list?.memory))
    check.forbidden('HugePages require cpu or memory');
  if (claims) checkClaimUses(claims, check.at('claims'), claimNames);
}

/** A claim is used whole, or by its requests, and not both ways. */
function checkClaimUses(claims: ResourceClaim[], check: Check, known: ReadonlySet<string>): void {
  const whole = new Set<string>();
  const parts = new Map<string, Set<string>>();
  check.each(claims, ({ name, request }, at) => {
    if (!at.present(name)) return;
    const requests = parts.get(name) ?? new Set();
    if (whole.has(name)) {
      at.duplicate(name);
    } else if (request) {
      at.at('request').matches(request, dnsLabel);
      at.unique(`${name}/${request}`, requests);
      parts.set(name, requests);
    } else {
      for (const _ of requests) at.duplicate(name);
      whole.add(name);
    }
    if (!known.has(name)) at.notFound(name, `must be one of the names in pod.spec.resourceClaims${listing(known)}`);
  });
}

function listing(names: ReadonlySet<string>): string {
  if (names.size > MAX_CLAIMS_LISTED) return '';
  return names.size === 0 ? ' which is empty' : `: ${[...names].sort().join(', ')}`;
}

export function checkPodClaims(claims: PodResourceClaim[], check: Check, env: Environment): void {
  const names = new Set<string>();
  check.each(claims, (claim, at) => {
    const atName = at.at('name');
    if (atName.present(claim.name) && atName.unique(claim.name, names)) atName.matches(claim.name, dnsLabel);
    const sources = (['resourceClaimName', 'resourceClaimTemplateName'] as const).filter(
      (field) => claim[field] !== undefined,
    );
    if (sources.length !== 1) {
      at.invalid(
        shown(env, 'PodResourceClaim', claim),
        sources.length === 0
          ? 'must specify one of: `resourceClaimName`, `resourceClaimTemplateName`'
          : 'at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified',
      );
    }
    for (const field of sources) at.at(field).matches(claim[field], dnsSubdomain);
  });
}

function checkPodResourceName(name: string, check: Check): void {
  if (checkResourceName(name, check) && !isPodLevelResource(name))
    check.unsupported(name, ['cpu', 'hugepages-', 'memory']);
}

/** The pod's own resources must have room for those of its containers. */
export function checkPodResources(resources: ResourceRequirements, check: Check, pod: PodContext): void {
  const { spec } = pod;
  if (spec.os?.name === 'windows') {
    check.forbidden('may not be set for a windows pod');
    return;
  }
  if (resources.claims || hadEmptyList(resources, 'claims'))
    check.at('claims').forbidden('claims may not be set for Resources at pod-level');
  checkResources(resources, check, pod, checkPodResourceName);

  const unstated = pod.env.features.has('PodRequestsMayBePartial') ? undefined : '0';
  for (const bound of ['requests', 'limits'] as const) {
    for (const [name, total] of containerTotals(spec, bound)) {
      const own = getOwn(resources[bound], name) ?? (bound === 'requests' ? unstated : undefined);
      if (own === undefined || (bound === 'limits' && !isHugePages(name))) continue;
      if (total.compare(Quantity.parse(own)) > 0)
        check
          .at(bound)
          .item(name)
          .invalid(own, `must be greater than or equal to aggregate container ${bound} of ${total}`);
    }
  }
  check.at('containers').each(spec.containers, (container, at) => {
    for (const [name, limit] of Object.entries(container.resources.limits ?? {})) {
      const own = getOwn(resources.limits, name);
      if (own !== undefined && compareQuantities(limit, own) > 0)
        at.item(name).at('limits').invalid(limit, `must be less than or equal to pod limits of ${own}`);
    }
  });
}
