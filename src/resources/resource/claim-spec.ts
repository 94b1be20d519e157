// What a claim asks for, in a ResourceClaim or in a template for one.

import type {
  AllocationResult,
  DeviceClaim,
  DeviceConstraint,
  DeviceRequest,
  DeviceSubRequest,
  ExactDeviceRequest,
} from '#catalog/types/resource.v1.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../machinery/validation/formats.ts';
import type { Call } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';
import type { Features } from '../../releases/features.ts';
import { checkDeclaredAttributeName, isDeclared, NEEDS_DOMAIN } from './declared-formats.ts';
import { checkAttributeName, checkConfiguration, checkKeyedList, checkList, checksFirstBeta } from './formats.ts';
import { Selectors } from './selectors.ts';
import { checkTolerations } from './taints.ts';

type Demand = ExactDeviceRequest | DeviceSubRequest;

const MAX_ITEMS = 32;
const REQUESTS = { max: MAX_ITEMS, key: 'name', type: 'DeviceRequest' } as const;
const ALTERNATIVES = { max: 8, key: 'name', type: 'DeviceSubRequest' } as const;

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

/** The first releases keep tolerations and `distinctAttribute` even while their gates are closed. */
export function dropGatedClaimFields(claim: DeviceClaim, old: DeviceClaim | undefined, features: Features): void {
  const [requests, oldRequests] = [claim.requests ?? [], old?.requests ?? []];
  const dropsAll = features.has('GatedClaimFieldsRevised');
  const dropUnlessUsed = (field: 'tolerations' | 'derivedAttributes'): void => {
    if (!demandsOf(old).some((demand) => demand[field])) for (const demand of demandsOf(claim)) delete demand[field];
  };
  if (!features.has('DRAPrioritizedList') && !oldRequests.some(({ firstAvailable }) => firstAvailable))
    for (const request of requests) request.firstAvailable = undefined;
  if (!features.has('DRAAdminAccess') && !asksForAdminAccess(old))
    for (const { exactly } of requests) if (exactly) exactly.adminAccess = undefined;
  if (dropsAll && !features.has('DRADeviceTaints')) dropUnlessUsed('tolerations');
  // Its gate is alpha in every release, and cannot be opened here.
  dropUnlessUsed('derivedAttributes');
  if (features.has('DRAConsumableCapacity') || asksForShares(old)) return;
  for (const demand of demandsOf(claim)) demand.capacity = undefined;
  if (dropsAll) for (const constraint of claim.constraints ?? []) constraint.distinctAttribute = undefined;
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
  catalog: Catalog,
): void {
  const seen = new Set<string>();
  checkList(references, check, MAX_ITEMS, catalog, (name, at) => {
    checkRequestReference(name, at, names);
    at.unique(name, seen);
  });
}

/** `check` stands at `devices`. */
export function checkClaim(claim: DeviceClaim, check: Check, call: Call, isStored: boolean): Promise<void> {
  const { catalog } = call.env;
  const names = requestNames(claim);
  const selectors = new Selectors(catalog);
  checkKeyedList(claim.requests, check.at('requests'), REQUESTS, catalog, (request, at) =>
    (checksFirstBeta(catalog) ? checkFirstBetaRequest : checkRequest)(request, at, selectors),
  );
  checkList(claim.constraints, check.at('constraints'), MAX_ITEMS, catalog, (each, at) =>
    checkConstraint(each, at, names, catalog),
  );
  checkList(claim.config, check.at('config'), MAX_ITEMS, catalog, (config, at) => {
    checkRequestReferences(config.requests, at.at('requests'), names, catalog);
    checkConfiguration(config, at, catalog);
  });
  return selectors.compile(call, isStored);
}

function checkConstraint(
  constraint: DeviceConstraint,
  check: Check,
  names: ReadonlySet<string>,
  catalog: Catalog,
): void {
  const { features } = catalog;
  checkRequestReferences(constraint.requests, check.at('requests'), names, catalog);
  const given = (['matchAttribute', 'distinctAttribute'] as const).filter((each) => constraint[each] !== undefined);
  const [field] = given;
  if (!field) {
    if (!features.has('DRAConsumableCapacity')) check.at('matchAttribute').required();
    else
      check.required('exactly one of "matchAttribute" or "distinctAttribute" is required, but multiple fields are set');
  } else if (isDeclared(catalog)) {
    for (const each of given) checkDeclaredAttributeName(constraint[each] ?? '', check.at(each));
  } else {
    const name = constraint[field] ?? '';
    checkAttributeName(name, check.at(field), catalog);
    if (features.has('DeviceCausesRevised')) check.at(field).holds(name.includes('/'), name, NEEDS_DOMAIN);
    else check.at(field).holds(name === '' || name.includes('/'), name, 'must include a domain');
  }
}

function checkRequest({ name, exactly, firstAvailable }: DeviceRequest, check: Check, selectors: Selectors): void {
  const { catalog } = selectors;
  const rule = 'exactly one of `exactly` or `firstAvailable` is required';
  check.at('name').matches(name, dnsLabel);
  const hasBoth = exactly && firstAvailable;
  if (!hasBoth || !catalog.features.has('DeviceCausesRevised')) {
    checkKeyedList(firstAvailable, check.at('firstAvailable'), ALTERNATIVES, catalog, (alternative, at) => {
      at.at('name').matches(alternative.name, dnsLabel);
      checkDemand(alternative, at, selectors);
    });
    if (exactly) checkDemand(exactly, check.at('exactly'), selectors);
  }
  if (hasBoth) check.invalid(null, `${rule}, but multiple fields are set`);
  check.present(exactly ?? firstAvailable, rule);
}

function checkFirstBetaRequest({ name, exactly }: DeviceRequest, check: Check, selectors: Selectors): void {
  check.at('name').matches(name, dnsLabel);
  checkDemand(exactly ?? { deviceClassName: '' }, check, selectors);
}

function checkDemand(demand: Demand, check: Check, selectors: Selectors): void {
  const { deviceClassName, allocationMode, count = 0 } = demand;
  if (check.at('deviceClassName').present(deviceClassName))
    check.at('deviceClassName').matches(deviceClassName, dnsSubdomain);
  selectors.check(demand.selectors, check.at('selectors'));
  checkTolerations(demand.tolerations, check.at('tolerations'), selectors.catalog);
  check.at('allocationMode').oneOf(allocationMode, ['All', 'ExactCount']);
  if (allocationMode === 'All')
    check.at('count').holds(count === 0, count, "must not be specified when allocationMode is 'All'");
  if (allocationMode === 'ExactCount') check.at('count').holds(count > 0, count, 'must be greater than zero');
}
