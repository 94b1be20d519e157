import { randomUUID } from 'node:crypto';
import type { LimitRange, LimitRangeItem } from '#catalog/types/core.v1.ts';
import { canOvercommit } from '../../kind-helpers/pod-resource-names.ts';
import { compareQuantities, type ResourceList, roundUpResources } from '../../kind-helpers/pod-resources.ts';
import { getOwn } from '../../machinery/json/value.ts';
import { Quantity } from '../../machinery/quantity.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { qualifiedName } from '../../machinery/validation/formats.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { forbidFields } from './pods/validation/formats.ts';
import { checkContainerResourceName, checkResourceName } from './pods/validation/resource-names.ts';

const TYPES = ['Pod', 'Container', 'PersistentVolumeClaim'];
const LISTS = ['max', 'min', 'default', 'defaultRequest', 'maxLimitRequestRatio'] as const;

type List = (typeof LISTS)[number];

/** The first may not be greater than the second. A cause stands at the third and shows the fourth. */
const ORDERS: readonly [lesser: List, greater: List, at: List, shown: List, lesserName: string, greaterName: string][] =
  [
    ['min', 'max', 'min', 'min', 'min', 'max'],
    ['min', 'defaultRequest', 'defaultRequest', 'defaultRequest', 'min', 'default request'],
    ['defaultRequest', 'max', 'defaultRequest', 'defaultRequest', 'default request', 'max'],
    ['defaultRequest', 'default', 'defaultRequest', 'defaultRequest', 'default request', 'default limit'],
    ['min', 'default', 'default', 'min', 'min', 'default'],
    ['default', 'max', 'default', 'max', 'default', 'max'],
  ];

const overlaid = (...lists: (ResourceList | undefined)[]): ResourceList | undefined =>
  lists.some(Boolean) ? Object.fromEntries(lists.flatMap((list) => Object.entries(list ?? {}))) : undefined;

/** Whole numbers divide without the error that makes 0.3 / 0.1 less than 3. */
function inThousandths(quantity: string): number {
  const amount = Quantity.parse(quantity);
  // Kubernetes reads an amount that overflows 64 bits as zero.
  return amount.toNumber() > 2 ** 63 ? 0 : amount.times(1000).toNumber();
}

function defaultItem(item: LimitRangeItem): void {
  if (item.type === 'Container') {
    item.default = overlaid(item.max, item.default);
    item.defaultRequest = overlaid(item.min, item.default, item.defaultRequest);
  }
  for (const list of LISTS) roundUpResources(item[list]);
}

function checkItem(given: LimitRangeItem, check: Check): void {
  const { type } = given;
  if (type === 'Pod')
    forbidFields(given, ['default', 'defaultRequest'], check, "may not be specified when `type` is 'Pod'");
  if (type === 'PersistentVolumeClaim' && !given.min?.storage && !given.max?.storage)
    check.at('limits').required('either minimum or maximum storage value is required, but neither was provided');

  const item = type === 'Pod' ? { ...given, default: undefined, defaultRequest: undefined } : given;
  const checkName = type === 'Pod' || type === 'Container' ? checkContainerResourceName : checkResourceName;
  const names = new Set<string>();
  for (const list of LISTS) {
    for (const name in item[list]) {
      checkName(name, check.at(list).item(name));
      names.add(name);
    }
  }
  for (const name of names) checkAmounts(name, (list) => getOwn(item[list], name), check);
}

function checkAmounts(name: string, amount: (list: List) => string | undefined, check: Check): void {
  const refuse = (at: List, why: string, shown = at): void => check.at(at).item(name).invalid(amount(shown), why);
  for (const [lesser, greater, at, shown, lesserName, greaterName] of ORDERS) {
    const [low, high] = [amount(lesser), amount(greater)];
    if (low && high && compareQuantities(low, high) > 0)
      refuse(at, `${lesserName} value ${low} is greater than ${greaterName} value ${high}`, shown);
  }

  const [max, min, limit, request, ratio] = LISTS.map(amount);
  if (ratio && compareQuantities(ratio, '1') < 0) refuse('maxLimitRequestRatio', `ratio ${ratio} is less than 1`);
  if (ratio && min && max) {
    const widest = inThousandths(max) / inThousandths(min);
    if (inThousandths(ratio) / 1000 > widest)
      refuse('maxLimitRequestRatio', `ratio ${ratio} is greater than max/min = ${widest.toFixed(6)}`);
  }
  if (limit && request && !canOvercommit(name) && compareQuantities(limit, request) !== 0)
    refuse('defaultRequest', `default value ${limit} must equal to defaultRequest value ${request} in ${name}`);
}

export const limitRanges: ResourceDefinition = defineResource<LimitRange>('v1', 'limitranges', {
  createOnUpdate: true,
  recheckMetadata: 'whole',
  defaults({ spec }) {
    spec.limits?.forEach(defaultItem);
  },
  prepare({ metadata }) {
    metadata.name ??= randomUUID();
  },
  validate({ spec }, check) {
    const types = new Set<string>();
    check.at('spec.limits').each(spec.limits, (item, at) => {
      const { type } = item;
      if (at.at('type').matches(type, qualifiedName))
        at.at('type').holds(
          type.includes('/') || TYPES.includes(type),
          type,
          'must be a standard limit type or fully qualified',
        );
      at.at('type').unique(type, types);
      checkItem(item, at);
    });
  },
});
