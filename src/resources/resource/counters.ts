// Devices that are parts of one piece of hardware draw on its shared counters.
import type { Counter, Device, ResourceSliceSpec } from '#catalog/types/resource.v1.ts';
import { getOwn } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel } from '../../machinery/validation/formats.ts';
import { shortened } from './formats.ts';

type Counters = Record<string, Counter> | null | undefined;

const totalOf = (holders: readonly { counters?: Counters }[] = []): number =>
  holders.reduce((sum, { counters }) => sum + Object.keys(counters ?? {}).length, 0);

function checkNames(name: string, atName: Check, counters: Counters, atCounters: Check): void {
  const keys = Object.keys(counters ?? {});
  if (atName.present(name)) atName.matches(name, dnsLabel);
  atCounters.present(keys);
  for (const key of keys) atCounters.item(shortened(key, 63)).matches(key, dnsLabel);
}

/** `check` stands at the spec. */
export function checkCounters({ sharedCounters, devices }: ResourceSliceSpec, check: Check): void {
  const shared = new Map<string, Counters>();
  const names = new Set<string>();
  check.at('sharedCounters').each(sharedCounters, ({ name, counters }, at) => {
    checkNames(name, at.at('name'), counters, at.at('counters'));
    at.at('name').unique(name, names);
    shared.set(name, counters);
  });
  check.at('devices').each(devices, (device, at) => checkConsumption(device, at, shared));
  const [offered, drawn] = [
    totalOf(sharedCounters),
    totalOf(devices?.flatMap(({ consumesCounters = [] }) => consumesCounters)),
  ];
  check.at('sharedCounters').holds(offered <= 32, offered, 'the total number of shared counters must not exceed 32');
  check.at('devices').holds(drawn <= 1024, drawn, 'the total number of counters in devices must not exceed 1024');
}

function checkConsumption({ consumesCounters }: Device, check: Check, shared: ReadonlyMap<string, Counters>): void {
  if (!consumesCounters) return;
  const [total, sets] = [totalOf(consumesCounters), new Set<string>()];
  check.holds(total <= 32, total, 'the total number of counters must not exceed 32');
  check.at('consumesCounters').each(consumesCounters, ({ counterSet, counters }, at) => {
    const [atSet, atCounters] = [at.at('counterSet'), at.at('counters')];
    checkNames(counterSet, atSet, counters, atCounters);
    atSet.unique(counterSet, sets);
    if (
      !atSet.holds(
        shared.has(counterSet),
        counterSet,
        'must reference a counterSet defined in the ResourceSlice sharedCounters',
      )
    )
      return;
    for (const name of Object.keys(counters ?? {}))
      if (!getOwn(shared.get(counterSet) ?? undefined, name))
        atCounters.invalid(name, 'must reference a counter defined in the ResourceSlice sharedCounters');
  });
}
