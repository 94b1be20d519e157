// What a claim asks for, in a ResourceClaim or in a template for one.
import type {
  AllocationResult,
  DeviceClaim,
  DeviceConstraint,
  DeviceRequest,
  DeviceSubRequest,
  DeviceToleration,
  ExactDeviceRequest,
} from '#catalog/types/resource.v1.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain, labelValue, qualifiedName } from '../../machinery/validation/formats.ts';
import type { Call } from '../../registry/definition.ts';
import type { Features } from '../../releases/features.ts';
import { checkAttributeName, checkConfiguration, checkList, checkNamedList, checksFirstBeta } from './formats.ts';
import { Selectors } from './selectors.ts';

type Demand = ExactDeviceRequest | DeviceSubRequest;

const MAX_ITEMS = 32;

const demandsOf = (claim: DeviceClaim | undefined): Demand[] =>
  claim?.requests?.flatMap(({ exactly, firstAvailable = [] }) =>
    exactly ? [exactly, ...firstAvailable] : firstAvailable,
  ) ?? [];

export function defaultDemand(demand: Demand): void {
  demand.allocationMode ??= 'ExactCount';
  if (demand.allocationMode === 'ExactCount') demand.count ??= 1;
  for (const toleration of demand.tolerations ?? []) toleration.operator ??= 'Equal';
}

export function defaultClaim(claim: DeviceClaim): void {
  for (const demand of demandsOf(claim)) defaultDemand(demand);
}

export function defaultAllocation(allocation: AllocationResult | undefined): void {
  for (const { tolerations = [] } of allocation?.devices.results ?? [])
    for (const toleration of tolerations) toleration.operator ??= 'Equal';
}

export const asksForAdminAccess = (claim: DeviceClaim | undefined): boolean =>
  claim?.requests?.some(({ exactly }) => exactly?.adminAccess !== undefined) ?? false;

export const asksForShares = (claim: DeviceClaim | undefined): boolean =>
  demandsOf(claim).some(({ capacity }) => capacity) ||
  (claim?.constraints?.some(({ distinctAttribute }) => distinctAttribute !== undefined) ?? false);

/** Kubernetes keeps tolerations and `distinctAttribute` even while their gates are closed. */
export function dropGatedClaimFields(claim: DeviceClaim, old: DeviceClaim | undefined, features: Features): void {
  const [requests, oldRequests] = [claim.requests ?? [], old?.requests ?? []];
  if (!features.has('DRAPrioritizedList') && !oldRequests.some(({ firstAvailable }) => firstAvailable))
    for (const request of requests) request.firstAvailable = undefined;
  if (!features.has('DRAAdminAccess') && !asksForAdminAccess(old))
    for (const { exactly } of requests) if (exactly) exactly.adminAccess = undefined;
  if (features.has('DRAConsumableCapacity') || asksForShares(old)) return;
  for (const demand of demandsOf(claim)) demand.capacity = undefined;
}

/** The names by which other parts refer to requests: `request`, and `request/alternative`. */
export const requestNames = ({ requests }: DeviceClaim): Set<string> =>
  new Set(
    requests?.flatMap(({ name, firstAvailable = [] }) => [
      name,
      ...firstAvailable.map((each) => `${name}/${each.name}`),
    ]),
  );

export function checkRequestReference(name: string, check: Check, names: ReadonlySet<string>): void {
  const parts = name.split('/', 3);
  if (parts.length < 3) for (const part of parts) check.matches(part, dnsLabel);
  const rule = "must be the name of a request in the claim or the name of a request and a subrequest separated by '/'";
  check.holds(parts.length < 3 && names.has(name), name, rule);
}

export function checkRequestReferences(
  references: string[] | undefined,
  check: Check,
  names: ReadonlySet<string>,
): void {
  const seen = new Set<string>();
  checkList(references, check, MAX_ITEMS, (name, at) => {
    checkRequestReference(name, at, names);
    at.unique(name, seen);
  });
}

/** `check` stands at `devices`. */
export function checkClaim(claim: DeviceClaim, check: Check, call: Call, isStored: boolean): Promise<void> {
  const names = requestNames(claim);
  const selectors = new Selectors();
  checkNamedList(claim.requests, check.at('requests'), MAX_ITEMS, (request, at) =>
    (checksFirstBeta(call.env.catalog) ? checkFirstBetaRequest : checkRequest)(request, at, selectors),
  );
  checkList(claim.constraints, check.at('constraints'), MAX_ITEMS, (each, at) =>
    checkConstraint(each, at, names, call.env.features),
  );
  checkList(claim.config, check.at('config'), MAX_ITEMS, (config, at) => {
    checkRequestReferences(config.requests, at.at('requests'), names);
    checkConfiguration(config, at);
  });
  return selectors.compile(call, isStored);
}

function checkConstraint(
  constraint: DeviceConstraint,
  check: Check,
  names: ReadonlySet<string>,
  features: Features,
): void {
  checkRequestReferences(constraint.requests, check.at('requests'), names);
  const field = (['matchAttribute', 'distinctAttribute'] as const).find((each) => constraint[each] !== undefined);
  if (!field) {
    if (!features.has('DRAConsumableCapacity')) check.at('matchAttribute').required();
    else
      check.required('exactly one of "matchAttribute" or "distinctAttribute" is required, but multiple fields are set');
    return;
  }
  const name = constraint[field] ?? '';
  checkAttributeName(name, check.at(field));
  check.at(field).holds(name === '' || name.includes('/'), name, 'must include a domain');
}

function checkRequest({ name, exactly, firstAvailable }: DeviceRequest, check: Check, selectors: Selectors): void {
  const rule = 'exactly one of `exactly` or `firstAvailable` is required';
  check.at('name').matches(name, dnsLabel);
  checkNamedList(firstAvailable, check.at('firstAvailable'), 8, (alternative, at) => {
    at.at('name').matches(alternative.name, dnsLabel);
    checkDemand(alternative, at, selectors);
  });
  if (exactly) checkDemand(exactly, check.at('exactly'), selectors);
  if (exactly && firstAvailable) check.invalid(null, `${rule}, but multiple fields are set`);
  check.present(exactly ?? firstAvailable, rule);
}

function checkFirstBetaRequest({ name, exactly }: DeviceRequest, check: Check, selectors: Selectors): void {
  check.at('name').matches(name, dnsLabel);
  checkDemand(exactly ?? { deviceClassName: '' }, check, selectors);
}

function checkToleration({ key, operator, value, effect }: DeviceToleration, check: Check): void {
  if (key) check.at('key').matches(key, qualifiedName);
  check.at('operator').oneOf(operator, ['Equal', 'Exists']);
  if (operator === 'Equal') check.at('value').matches(value, labelValue);
  if (operator === 'Exists') check.at('value').holds(!value, value, 'must be empty for operator `Exists`');
  if (effect) check.at('effect').oneOf(effect, ['NoExecute', 'NoSchedule']);
}

function checkDemand(demand: Demand, check: Check, selectors: Selectors): void {
  const { deviceClassName, allocationMode, count = 0 } = demand;
  if (check.at('deviceClassName').present(deviceClassName))
    check.at('deviceClassName').matches(deviceClassName, dnsSubdomain);
  selectors.check(demand.selectors, check.at('selectors'));
  check.at('tolerations').each(demand.tolerations, checkToleration);
  check.at('allocationMode').oneOf(allocationMode, ['All', 'ExactCount']);
  if (allocationMode === 'All')
    check.at('count').holds(count === 0, count, "must not be specified when allocationMode is 'All'");
  if (allocationMode === 'ExactCount') check.at('count').holds(count > 0, count, 'must be greater than zero');
}
