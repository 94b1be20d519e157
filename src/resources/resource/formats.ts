// The names, lists and opaque data that the kinds of resource.k8s.io share.

import type { AllocatedDeviceStatus, DeviceConfiguration } from '#catalog/types/resource.v1.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { isObject, type Json } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsSubdomain } from '../../machinery/validation/formats.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { publicForm } from '../declared-rules.ts';
import { checkDeclaredDriver, checkIdentifier, isDeclared } from './declared-formats.ts';

export const DEVICES_API = 'resource.k8s.io/v1';

/** How many devices a claim can be allocated. */
export const MAX_RESULTS = 32;

type Items<T> = readonly T[] | null | undefined;

/** Whether the items of a list or a map are to be checked. Later releases report only the size of one that is too large. */
export function checkSize(size: number, max: number, check: Check, { features }: Catalog): boolean {
  if (size > max) check.tooMany(size, max);
  return size <= max || !features.has('DeviceCausesRevised');
}

export function checkList<T>(
  items: Items<T>,
  check: Check,
  max: number,
  catalog: Catalog,
  checkItem: (item: T, at: Check) => void,
): void {
  if (checkSize(items?.length ?? 0, max, check, catalog)) check.each(items, checkItem);
}

/** A list whose items differ in one field. `type` is theirs, if a declared rule says so too. */
export function checkKeyedList<T>(
  items: Items<T>,
  check: Check,
  { max, key, type }: { max: number; key: keyof T & string; type?: string },
  catalog: Catalog,
  checkItem: (item: T, at: Check) => void,
): void {
  const seen = new Set<unknown>();
  checkList(items, check, max, catalog, (item, at) => {
    checkItem(item, at);
    if (seen.has(item[key])) reportRepeated(item, at, { field: key, value: item[key], type }, catalog);
    seen.add(item[key]);
  });
}

/** `check` stands at the item, whose `field` has a `value` that an earlier one had. */
export function reportRepeated(
  item: unknown,
  check: Check,
  { field, value, type }: { field: string; value: unknown; type?: string },
  catalog: Catalog,
): void {
  if (type && isDeclared(catalog)) check.duplicate(publicForm(catalog.type(`resource.v1.${type}`), item));
  else (catalog.features.has('DeviceCausesRevised') ? check : check.at(field)).duplicate(value);
}

/** Where a bad key of the map at `check` is reported. */
export const atKey = (check: Check, key: string, { features }: Catalog, longest?: number): Check =>
  features.has('DeviceMapKeysUnplaced') ? check : check.item(shortened(key, longest));

export function checkDriverName(name: string, check: Check, { features }: Catalog): void {
  if (!check.present(name) && features.has('DeviceCausesRevised')) return;
  check.maxBytes(name, 63);
  check.matches(name, (text) => dnsSubdomain(text.toLowerCase()));
}

export function checkPoolName(name: string, check: Check): void {
  if (!check.present(name)) return;
  check.maxBytes(name, 253);
  for (const part of name.split('/')) check.matches(part, dnsSubdomain);
}

/** The name of an attribute or a capacity: an identifier, with or without a domain. */
export function checkAttributeName(name: string, check: Check, catalog: Catalog): void {
  const isRevised = catalog.features.has('DeviceCausesRevised');
  const has = (part: string, why: string): boolean =>
    isRevised ? check.holds(part !== '', '', why) : check.present(part, why);
  if (!isRevised && !has(name, 'name required')) return;
  const [first = '', id, more] = name.split('/', 3);
  if (id === undefined) checkIdentifier(first, check);
  // Kubernetes leaves a name with more slashes unchecked.
  else if (more === undefined) {
    if (has(first, 'the domain must not be empty')) checkDriverName(first, check, catalog);
    if (has(id, 'the name must not be empty')) checkIdentifier(id, check);
  }
}

/** What only a driver reads. */
export function checkOpaqueData(data: Json, check: Check): void {
  if (data === null) check.required();
  else if (check.maxBytes(stringify(data), 10 << 10))
    check.holds(isObject(data), '<value omitted>', 'must be a valid JSON object');
}

export function checkConfiguration({ opaque }: DeviceConfiguration, check: Check, catalog: Catalog): void {
  if (!check.at('opaque').present(opaque)) return;
  (isDeclared(catalog) ? checkDeclaredDriver : checkDriverName)(opaque.driver, check.at('opaque.driver'), catalog);
  checkOpaqueData(opaque.parameters, check.at('opaque.parameters'));
}

/** A field's path shows only the two ends of a key that is longer than any valid one. */
export function shortened(key: string, longest = 63 + 1 + 32): string {
  const kept = longest - '...'.length;
  return key.length <= longest ? key : `${key.slice(0, Math.ceil(kept / 2))}...${key.slice(-Math.floor(kept / 2))}`;
}

/** Until v1beta2 came, kube-apiserver checked objects in the shape of v1beta1, and named their fields so. */
export const checksFirstBeta = ({ release }: Catalog): boolean => !release.packages['resource.k8s.io/v1beta2'];

export type DeviceId = Pick<AllocatedDeviceStatus, 'driver' | 'pool' | 'device' | 'shareID'>;

export const idOf = ({ driver, pool, device, shareID }: DeviceId): string =>
  JSON.stringify([driver, pool, device, shareID]);
