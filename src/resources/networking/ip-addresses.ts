import type { IPAddress, ParentReference } from '#catalog/types/networking.v1.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsSubdomain, pathSegment } from '../../machinery/validation/formats.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { canonicalIp } from '../../machinery/validation/ip.ts';
import { nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { NETWORKING_VERSION } from './checks.ts';

function checkParent(parent: ParentReference, check: Check): void {
  if (parent.group) check.at('group').matches(parent.group, dnsSubdomain);
  check.at('resource').present(parent.resource);
  check.at('name').present(parent.name);
  for (const field of ['resource', 'name', 'namespace'] as const) check.at(field).matches(parent[field], pathSegment);
}

function describeParent({ spec: { parentRef } }: IPAddress): string {
  if (!parentRef) return '<none>';
  const { resource = '', group, namespace, name } = parentRef;
  return [(group ? `${resource}.${group}` : resource).toLowerCase(), namespace, name].filter(Boolean).join('/');
}

export const ipAddresses: ResourceDefinition = defineResource<IPAddress>(NETWORKING_VERSION, 'ipaddresses', {
  name: canonicalIp,
  repeatsCreateChecks: true,
  validate({ spec: { parentRef } }, check, old, { env }) {
    const at = check.at('spec.parentRef');
    if (old) {
      const shown = internalForm(env.catalog.type('networking.v1.ParentReference'), parentRef);
      at.immutable(parentRef, old.spec.parentRef, shown);
    } else if (at.present(parentRef)) checkParent(parentRef, at);
  },
  columns: [nameColumn, textColumn('ParentRef', describeParent)],
});
