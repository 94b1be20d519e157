// Devices that are parts of one piece of hardware draw on its shared counters.

import type { Counter, Device, ResourceSliceSpec } from '#catalog/types/resource.v1.ts';
import { hadEmptyList } from '../../machinery/codec/empty-lists.ts';
import { getOwn } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel } from '../../machinery/validation/formats.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { atKey, checkKeyedList, checkSize } from './formats.ts';

type Counters = Record<string, Counter> | null | undefined;

const totalOf = (holders: readonly { counters?: Counters }[] = []): number =>
  holders.reduce((sum, { counters }) => sum + Object.keys(counters ?? {}).length, 0);

const SETS = { max: 8, key: 'name', type: 'CounterSet' } as const;
const CONSUMPTIONS = { max: 2, key: 'counterSet', type: 'DeviceCounterConsumption' } as const;

function checkNames(name: string, atName: Check, counters: Counters, atCounters: Check, catalog: Catalog): void {
  const keys = Object.keys(counters ?? {});
  if (atName.present(name)) atName.matches(name, dnsLabel);
  atCounters.present(keys);
  if (catalog.features.has('CounterSetsInOwnSlices') && !checkSize(keys.length, 32, atCounters, catalog)) return;
  for (const key of keys) atKey(atCounters, key, catalog, 63).matches(key, dnsLabel);
}

/** `check` stands at the spec. */
export function checkCounters(spec: ResourceSliceSpec, check: Check, catalog: Catalog): void {
  (catalog.features.has('CounterSetsInOwnSlices') ? checkSetsApart : checkSetsWithDevices)(spec, check, catalog);
}

/** A device's sets are in another slice of its pool, so only a scheduler can tell whether they exist. */
function checkSetsApart(spec: ResourceSliceSpec, check: Check, catalog: Catalog): void {
  const hasBoth = (['sharedCounters', 'devices'] as const).every((field) => spec[field] ?? hadEmptyList(spec, field));
  check.holds(!hasBoth, '', 'only one of `sharedCounters` or `devices` is allowed');
  checkKeyedList(spec.sharedCounters, check.at('sharedCounters'), SETS, catalog, ({ name, counters }, at) =>
    checkNames(name, at.at('name'), counters, at.at('counters'), catalog),
  );
  check
    .at('devices')
    .each(spec.devices, ({ consumesCounters }, atDevice) =>
      checkKeyedList(
        consumesCounters,
        atDevice.at('consumesCounters'),
        CONSUMPTIONS,
        catalog,
        ({ counterSet, counters }, at) =>
          checkNames(counterSet, at.at('counterSet'), counters, at.at('counters'), catalog),
      ),
    );
}

function checkSetsWithDevices({ sharedCounters, devices }: ResourceSliceSpec, check: Check, catalog: Catalog): void {
  const shared = new Map<string, Counters>();
  const names = new Set<string>();
  check.at('sharedCounters').each(sharedCounters, ({ name, counters }, at) => {
    checkNames(name, at.at('name'), counters, at.at('counters'), catalog);
    at.at('name').unique(name, names);
    shared.set(name, counters);
  });
  check.at('devices').each(devices, (device, at) => checkConsumption(device, at, shared, catalog));
  const [offered, drawn] = [
    totalOf(sharedCounters),
    totalOf(devices?.flatMap(({ consumesCounters = [] }) => consumesCounters)),
  ];
  check.at('sharedCounters').holds(offered <= 32, offered, 'the total number of shared counters must not exceed 32');
  check.at('devices').holds(drawn <= 1024, drawn, 'the total number of counters in devices must not exceed 1024');
}

function checkConsumption(
  { consumesCounters }: Device,
  check: Check,
  shared: ReadonlyMap<string, Counters>,
  catalog: Catalog,
): void {
  if (!consumesCounters) return;
  const [total, sets] = [totalOf(consumesCounters), new Set<string>()];
  check.holds(total <= 32, total, 'the total number of counters must not exceed 32');
  check.at('consumesCounters').each(consumesCounters, ({ counterSet, counters }, at) => {
    const [atSet, atCounters] = [at.at('counterSet'), at.at('counters')];
    checkNames(counterSet, atSet, counters, atCounters, catalog);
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
