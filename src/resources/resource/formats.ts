// The names, lists and opaque data that the kinds of resource.k8s.io share.

import type { DeviceConfiguration } from '#catalog/types/resource.v1.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { isObject, type Json } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { cIdentifier, dnsSubdomain } from '../../machinery/validation/formats.ts';
import type { Catalog } from '../../releases/catalog.ts';

export const DEVICES_API = 'resource.k8s.io/v1';

type Items<T> = readonly T[] | null | undefined;

export function checkList<T>(
  items: Items<T>,
  check: Check,
  max: number,
  checkItem: (item: T, at: Check) => void,
): void {
  check.maxItems(items, max);
  check.each(items, checkItem);
}

/** A list whose items have distinct names. */
export function checkNamedList<T extends { name: string }>(
  items: Items<T>,
  check: Check,
  max: number,
  checkItem: (item: T, at: Check) => void,
): void {
  const names = new Set<string>();
  checkList(items, check, max, (item, at) => {
    checkItem(item, at);
    at.at('name').unique(item.name, names);
  });
}

export function checkDriverName(name: string, check: Check): void {
  check.present(name);
  check.maxBytes(name, 63);
  check.matches(name, (text) => dnsSubdomain(text.toLowerCase()));
}

export function checkPoolName(name: string, check: Check): void {
  if (!check.present(name)) return;
  check.maxBytes(name, 253);
  for (const part of name.split('/')) check.matches(part, dnsSubdomain);
}

function checkIdentifier(id: string, check: Check): void {
  check.maxBytes(id, 32);
  check.matches(id, cIdentifier);
}

/** The name of an attribute or a capacity: an identifier, with or without a domain. */
export function checkAttributeName(name: string, check: Check): void {
  if (!check.present(name, 'name required')) return;
  const [first = '', id, more] = name.split('/', 3);
  if (id === undefined) checkIdentifier(first, check);
  // Kubernetes leaves a name with more slashes unchecked.
  else if (more === undefined) {
    if (check.present(first, 'the domain must not be empty')) checkDriverName(first, check);
    if (check.present(id, 'the name must not be empty')) checkIdentifier(id, check);
  }
}

/** What only a driver reads. */
export function checkOpaqueData(data: Json, check: Check): void {
  if (data === null) check.required();
  else if (check.maxBytes(stringify(data), 10 << 10))
    check.holds(isObject(data), '<value omitted>', 'must be a valid JSON object');
}

export function checkConfiguration({ opaque }: DeviceConfiguration, check: Check): void {
  if (!check.at('opaque').present(opaque)) return;
  checkDriverName(opaque.driver, check.at('opaque.driver'));
  checkOpaqueData(opaque.parameters, check.at('opaque.parameters'));
}

/** A field's path shows only the two ends of a key that is longer than any valid one. */
export function shortened(key: string, longest = 63 + 1 + 32): string {
  const kept = longest - '...'.length;
  return key.length <= longest ? key : `${key.slice(0, Math.ceil(kept / 2))}...${key.slice(-Math.floor(kept / 2))}`;
}

/** Until v1beta2 came, kube-apiserver checked objects in the shape of v1beta1, and named their fields so. */
export const checksFirstBeta = ({ release }: Catalog): boolean => !release.packages['resource.k8s.io/v1beta2'];
