import type { ResourceQuota } from '#catalog/types/core.v1.ts';
import type { AdmissionRequest } from '../../contracts/admission.ts';
import type { Environment } from '../../contracts/environment.ts';
import type { View } from '../../contracts/views.ts';
import { type Amounts, amountsOf } from '../../kind-helpers/pod-resources.ts';
import { qualifiedName, unclassified } from '../../machinery/errors/status-error.ts';
import { getOwn } from '../../machinery/json/value.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { Quantity } from '../../machinery/quantity.ts';
import { refusal } from '../plugin.ts';
import type { LimitedResource } from './configuration.ts';
import type { Meter, Scope } from './meter.ts';
import { meterFor } from './meters.ts';

/** A quota that is about the object, with the names in it that are. */
interface Account {
  readonly quota: ResourceQuota;
  readonly names: readonly string[];
}

const scopesOf = ({ spec: { scopes = [], scopeSelector } }: ResourceQuota): Scope[] => [
  ...scopes.map((scopeName) => ({ scopeName, operator: 'Exists' })),
  ...(scopeSelector?.matchExpressions ?? []),
];

export const covers = (quota: ResourceQuota, object: KubeObject, meter: Meter<KubeObject>): boolean =>
  scopesOf(quota).every((scope) => meter.isIn?.(object, scope));

/** What `now` has more of. */
function growth(now: Amounts, before?: Amounts): Amounts {
  const differences = Array.from(
    now,
    ([name, amount]) => [name, amount.minus(before?.get(name) ?? Quantity.zero)] as const,
  );
  return new Map(differences.filter(([, amount]) => amount.sign > 0));
}

/** A quota counts by its status, which the quota controller fills in. Until then it limits nothing. */
function accountsFor(
  request: AdmissionRequest,
  object: KubeObject,
  meter: Meter<KubeObject>,
  quotas: readonly ResourceQuota[],
): Account[] {
  return quotas.flatMap((quota) => {
    const { metadata, status } = quota;
    const names = Object.keys(status.hard ?? {})
      .filter(meter.counts)
      .sort();
    if (names.length === 0 || !covers(quota, object, meter)) return [];
    const omissions = meter.omissions?.(object, names);
    if (omissions) throw refusal(request, `failed quota: ${metadata.name}: ${omissions}`);
    if (names.some((name) => getOwn(status.used, name) === undefined))
      throw refusal(request, `status unknown for quota: ${metadata.name}, resources: ${names.join(',')}`);
    return { quota, names };
  });
}

function requireQuotaFor(
  request: AdmissionRequest,
  usage: Amounts,
  accounts: readonly Account[],
  limited: readonly LimitedResource[],
): void {
  const { group, name: plural } = request.resource;
  const parts = limited.flatMap(({ apiGroup = '', resource, matchContains = [] }) =>
    apiGroup === group && resource === plural ? matchContains : [],
  );
  const uncovered = [...growth(usage).keys()].filter(
    (name) => parts.some((part) => name.includes(part)) && !accounts.some(({ names }) => names.includes(name)),
  );
  if (uncovered.length > 0) throw refusal(request, `insufficient quota to consume: ${uncovered.sort().join(',')}`);
}

function requireScopedQuota(
  isIn: (scope: Scope) => boolean,
  quotas: readonly ResourceQuota[],
  limited: readonly LimitedResource[],
): void {
  const covered = new Set(
    quotas
      .flatMap(scopesOf)
      .filter(isIn)
      .map(({ scopeName }) => scopeName),
  );
  const uncovered = limited
    .flatMap(({ matchScopes = [] }) => matchScopes)
    .filter((scope) => isIn(scope) && !covered.has(scope.scopeName))
    .map(({ scopeName, operator = '', values = [] }) => `{${scopeName} ${operator} [${values.join(' ')}]}`);
  if (uncovered.length > 0) throw unclassified(`insufficient quota to match these scopes: [${uncovered.join(' ')}]`);
}

/** The quota with `added` used as well, or `undefined` if it counts none of that. */
function debited(request: AdmissionRequest, { quota, names }: Account, added: Amounts): ResourceQuota | undefined {
  const { metadata, status } = quota;
  const [used, hard] = [amountsOf(status.used), amountsOf(status.hard)];
  const totals = names.flatMap((name) => {
    const amount = added.get(name);
    return amount ? { name, total: (used.get(name) ?? Quantity.zero).plus(amount) } : [];
  });
  if (totals.length === 0) return undefined;
  const exceeded = totals.filter(({ name, total }) => total.compare(hard.get(name) ?? Quantity.zero) > 0);
  // A status reports what has already happened.
  if (exceeded.length > 0 && request.subresource !== 'status') {
    const show = (amounts: Amounts): string => exceeded.map(({ name }) => `${name}=${amounts.get(name)}`).join(',');
    throw refusal(
      request,
      `exceeded quota: ${metadata.name}, requested: ${show(added)}, used: ${show(used)}, limited: ${show(hard)}`,
    );
  }
  const changed = Object.fromEntries(totals.map(({ name, total }) => [name, String(total)]));
  return { ...quota, status: { ...status, used: { ...status.used, ...changed } } };
}

/**
 * The usage commits with the write, and is checked again against the quota as it is then. So two writes never share
 * the last of an allowance, and a write that fails uses none.
 */
export function charge(
  request: AdmissionRequest,
  view: View<ResourceQuota>,
  limited: readonly LimitedResource[],
  env: Environment,
): void {
  const { object, old, subresource } = request;
  const meter = meterFor(qualifiedName(request.resource), env);
  if (!meter || !object || (old && meter.isCharged?.(object, old, subresource) === false)) return;
  const quotas = view.list(request.namespace);
  const accounts = accountsFor(request, object, meter, quotas);
  if (accounts.length === 0 && limited.length === 0) return;

  const usage = meter.usage(object);
  const grown = growth(usage, old && meter.usage(old));
  // An object that moves into a quota's scope is new to that quota.
  const addedTo = ({ quota }: Account): Amounts => (old && !covers(quota, old, meter) ? growth(usage) : grown);
  if (grown.size === 0 && accounts.every((account) => addedTo(account).size === 0)) return;
  requireQuotaFor(request, usage, accounts, limited);
  requireScopedQuota((scope) => meter.isIn?.(object, scope) ?? false, quotas, limited);
  for (const account of accounts) {
    if (!debited(request, account, addedTo(account))) continue;
    request.transaction.amend(view, account.quota.metadata.name ?? '', request.namespace, (quota, part = 'take') => {
      // The controller may have counted anew since the charge, so to take that off could count too little.
      if (part !== 'take') return 'keep';
      const [current] = quota ? accountsFor(request, object, meter, [quota]) : [];
      return (current && debited(request, current, addedTo(current))) ?? 'keep';
    });
  }
}
