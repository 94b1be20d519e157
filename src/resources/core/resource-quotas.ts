import type { ResourceQuota, ResourceQuotaSpec, ScopedResourceSelectorRequirement } from '#catalog/types/core.v1.ts';
import { isQuotaResource } from '../../kind-helpers/pod-resource-names.ts';
import { type ResourceList, roundUpResources } from '../../kind-helpers/pod-resources.ts';
import { deepEqual, getOwn } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { checkResourceName, checkResourceQuantity } from './pods/validation/resource-names.ts';

const OF_PODS = ['pods', 'cpu', 'memory', 'limits.cpu', 'limits.memory', 'requests.cpu', 'requests.memory'];

/** Each scope, with the standard resources that a quota can limit within it. */
const SCOPES: ReadonlyMap<string, readonly string[]> = new Map([
  ['Terminating', OF_PODS],
  ['NotTerminating', OF_PODS],
  ['BestEffort', ['pods']],
  ['NotBestEffort', OF_PODS],
  ['PriorityClass', OF_PODS],
  ['CrossNamespacePodAffinity', OF_PODS],
  ['VolumeAttributesClass', ['persistentvolumeclaims', 'requests.storage']],
]);

const usageColumns = [
  textColumn<ResourceQuota>('Request', (quota) => usage(quota, false)),
  textColumn<ResourceQuota>('Limit', (quota) => usage(quota, true)),
];

export const resourceQuotas: ResourceDefinition = defineResource<ResourceQuota>('v1', 'resourcequotas', {
  defaults({ spec, status }) {
    for (const list of [spec.hard, status.hard, status.used]) roundUpResources(list);
  },
  validate({ spec }, check, old, { env }) {
    checkAmounts(spec.hard, check.at('spec.hard'));
    checkScopes(spec, check.at('spec'), env.catalog);
    const asSet = ({ scopes }: ResourceQuotaSpec): string[] => [...new Set(scopes)].sort();
    if (old && !deepEqual(asSet(spec), asSet(old.spec)))
      check.at('spec.scopes').invalid(spec.scopes, 'field is immutable');
  },
  subresources: {
    status: {
      validate({ status }, check) {
        checkAmounts(status.hard, check.at('status.hard'));
        checkAmounts(status.used, check.at('status.used'));
      },
    },
  },
  deletion: { returnsObject: true },
  columns: [nameColumn, ...usageColumns, ageColumn],
  without: { QuotaAgeLast: { columns: [nameColumn, ageColumn, ...usageColumns] } },
});

function checkAmounts(amounts: ResourceList | undefined, check: Check): void {
  for (const [name, quantity] of Object.entries(amounts ?? {})) {
    const at = check.item(name);
    checkResourceName(name, at);
    at.holds(name.includes('/') || isQuotaResource(name), name, 'must be a standard resource for quota');
    checkResourceQuantity(name, quantity, at);
  }
}

function checkScopes({ hard = {}, scopes, scopeSelector }: ResourceQuotaSpec, check: Check, catalog: Catalog): void {
  const standard = Object.keys(hard).filter(isQuotaResource);
  const checkTogether = (names: string[], at: Check, shown: unknown): void => {
    const distinct = new Set(names);
    for (const name of distinct) {
      const misfits = standard.filter((resource) => SCOPES.get(name)?.includes(resource) === false);
      // Each cause shows every scope, so their number is bounded.
      for (const _ of misfits.slice(0, 20)) at.invalid(shown, 'unsupported scope applied to resource');
    }
    for (const name of ['BestEffort', 'Terminating'])
      if (distinct.has(name) && distinct.has(`Not${name}`)) at.invalid(scopes, 'conflicting scopes');
  };

  for (const _ of scopes?.filter((name) => !SCOPES.has(name)).slice(0, 20) ?? [])
    check.at('scopes').invalid(scopes, 'unsupported scope');
  checkTogether(scopes ?? [], check.at('scopes'), scopes);

  const requirements = scopeSelector?.matchExpressions;
  if (!requirements) return;
  const at = check.at('scopeSelector.matchExpressions');
  for (const requirement of requirements) checkRequirement(requirement, at);
  checkTogether(
    requirements.map(({ scopeName }) => scopeName),
    at,
    internalForm(catalog.type('core.v1.ScopeSelector'), scopeSelector),
  );
}

function checkRequirement({ scopeName, operator, values }: ScopedResourceSelectorRequirement, check: Check): void {
  const isKnown = check.at('scopeName').holds(SCOPES.has(scopeName), scopeName, 'unsupported scope');
  if (isKnown && !scopeName.endsWith('Class') && operator !== 'Exists') {
    check
      .at('operator')
      .invalid(
        operator,
        "must be 'Exists' when scope is any of ResourceQuotaScopeTerminating, ResourceQuotaScopeNotTerminating, ResourceQuotaScopeBestEffort, ResourceQuotaScopeNotBestEffort or ResourceQuotaScopeCrossNamespacePodAffinity",
      );
  }
  if (operator === 'In' || operator === 'NotIn')
    check
      .at('values')
      .present(values, "must be at least one value when `operator` is 'In' or 'NotIn' for scope selector");
  else if (operator === 'Exists' || operator === 'DoesNotExist')
    check
      .at('values')
      .holds(!values, values, "must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector");
  else check.at('operator').invalid(operator, 'not a valid selector operator');
}

const usage = ({ status: { hard = {}, used } }: ResourceQuota, ofLimits: boolean): string =>
  Object.keys(hard)
    .filter((name) => name.startsWith('limits.') === ofLimits)
    .sort()
    .map((name) => `${name}: ${getOwn(used, name) ?? 0}/${hard[name]}`)
    .join(', ');
