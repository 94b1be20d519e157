// The formats of resource.k8s.io as its declared rules have them.

import type { Check } from '../../machinery/validation/check.ts';
import { cIdentifier, dnsSubdomain, qualifiedName } from '../../machinery/validation/formats.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { reportsDeclared } from '../declared-rules.ts';

export const NEEDS_DOMAIN = 'a fully qualified name must be a domain and a name separated by a slash';

export const isDeclared = ({ features }: Catalog): boolean =>
  features.has('DeviceCausesRevised') && reportsDeclared(features);

export function checkIdentifier(id: string, check: Check): void {
  check.maxBytes(id, 32);
  check.matches(id, cIdentifier);
}

function checkSubdomainPart(part: string, check: Check, which: string): void {
  check.matches(part, (text) => dnsSubdomain(text).map((problem) => `${which}: ${problem}`));
}

export function checkDeclaredDriver(name: string, check: Check): void {
  if (!check.present(name)) return;
  check.matches(name, (text) =>
    dnsSubdomain(text.toLowerCase()).map((problem) =>
      problem.replace('a lowercase RFC', 'an RFC').replace('lower case ', '').replace("'example.com'", "'Example.com'"),
    ),
  );
  if ([...name].length > 63) check.report('FieldValueTooLong', 'Too long', 'may not be more than 63 characters');
}

export function checkDeclaredPool(name: string, check: Check): void {
  if (!check.present(name)) return;
  check.maxBytes(name, 253);
  for (const [index, part] of name.split('/').entries())
    if (check.holds(part !== '', name, `segment ${index}: must not be empty`))
      checkSubdomainPart(part, check, `segment ${index}`);
}

export function checkDeclaredUuid(id: string, check: Check): void {
  const isNormal = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/.test(id);
  check.holds(isNormal, id, 'must be a lowercase UUID in 8-4-4-4-12 format');
}

/** Here the domain must be in lower case, which a driver's name need not be. */
export function checkDeclaredAttributeName(name: string, check: Check): void {
  const [first = '', id, more] = name.split('/', 3);
  if (id === undefined) {
    checkIdentifier(first, check);
    check.invalid(name, NEEDS_DOMAIN);
  } else if (more === undefined) {
    check.maxBytes(first, 63);
    if (check.holds(first !== '', '', 'prefix must not be empty')) checkSubdomainPart(first, check, 'prefix');
    if (check.holds(id !== '', '', 'name must not be empty')) checkIdentifier(id, check);
  }
}

export function checkDeclaredExtendedResource(name: string, check: Check): void {
  check.holds(name.includes('/'), name, "a name must be a domain-prefixed path, such as 'example.com/my-prop'");
  check.holds(!name.includes('kubernetes.io/'), name, 'must not have "kubernetes.io/" domain');
  check.holds(!name.startsWith('requests.'), name, 'must not have "requests." prefix');
  check.matches(name, (text) => qualifiedName(`requests.${text}`));
}
