// Who may write which part of a claim's status: a scheduler the allocation, and each driver its own devices.

import type { AllocationResult, ResourceClaimStatus } from '#catalog/types/resource.v1.ts';
import { type Access, accessTo } from '../../contracts/authorizer.ts';
import type { User } from '../../contracts/user.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../machinery/validation/formats.ts';
import { accessRefusal } from '../../registry/access.ts';
import type { Write } from '../../registry/definition.ts';
import { idOf, MAX_RESULTS } from './formats.ts';

/** `check` stands at the status. */
export async function checkStatusAccess(
  status: ResourceClaimStatus,
  old: ResourceClaimStatus,
  check: Check,
  write: Write,
): Promise<void> {
  const { verb, namespace, user, env } = write;
  if (!deepEqual(status.allocation, old.allocation) || !deepEqual(status.reservedFor, old.reservedFor)) {
    // Devices belong to the cluster, so a right within the namespace is not enough.
    const why = await whyNot(write, [verb], { subresource: 'binding' });
    const needs = `resource="resourceclaims/binding", verb="${verb}" permission`;
    if (why)
      check.at('allocation').forbidden(`changing status.allocation or status.reservedFor requires ${needs}: ${why}`);
  }

  // A deallocation removes every driver's reports.
  if (!status.allocation || !env.features.has('DRAResourceClaimDeviceStatus')) return;
  const verbs = [
    ...(runsOnNodeOf(user, status.allocation) ? [`associated-node:${verb}`] : []),
    `arbitrary-node:${verb}`,
  ];
  const needs = `resource="resourceclaims/driver", verb="[${verbs.join(' ')}]" permission`;
  for (const name of changedDrivers(status, old)) {
    const why = await whyNot(write, verbs, { subresource: 'driver', namespace, name });
    if (why) check.at('devices').forbidden(`changing status.devices requires ${needs}: ${why}`);
  }
}

/** The refusal of the first verb, unless any is allowed. */
async function whyNot(
  { env, user, apiVersion, context }: Write,
  verbs: readonly string[],
  parts: Partial<Access>,
): Promise<string | undefined> {
  const [group, version] = apiVersion.split('/');
  let first: string | undefined;
  for (const verb of verbs) {
    const access = accessTo({ ...parts, verb, group, version, resource: 'resourceclaims' });
    const { verdict, reason, error } = await env.authorizer.authorize(user, access, context);
    if (verdict === 'allow') return undefined;
    first ??= accessRefusal(user, access, [error, reason].filter(Boolean).join(': ')).message;
  }
  return first;
}

/**
 * A report on a device that is not allocated is refused anyway. Leaving those out keeps a long list of them from
 * costing a question to the authorizers each.
 */
function changedDrivers(status: ResourceClaimStatus, old: ResourceClaimStatus): string[] {
  const allocated = new Set(status.allocation?.devices.results?.slice(0, MAX_RESULTS).map(idOf));
  const before = new Map(old.devices?.map((report) => [idOf(report), report]));
  const drivers = new Set<string>();
  for (const report of status.devices ?? []) {
    const id = idOf(report);
    if (!allocated.has(id)) continue;
    if (!deepEqual(report, before.get(id))) drivers.add(report.driver);
    before.delete(id);
  }
  for (const { driver } of before.values()) drivers.add(driver);
  return [...drivers].sort();
}

function isServiceAccount(userName: string): boolean {
  const [, namespace = '', name = ''] = /^system:serviceaccount:([^:]*):([^:]*)$/.exec(userName) ?? [];
  return dnsLabel(namespace).length + dnsSubdomain(name).length === 0;
}

/** Whether the user is a ServiceAccount whose token is tied to the one node that the allocation names. */
function runsOnNodeOf({ name, extra }: User, { nodeSelector }: AllocationResult): boolean {
  const [node, another] = extra?.['authentication.kubernetes.io/node-name'] ?? [];
  if (!node || another !== undefined || dnsSubdomain(node).length > 0) return false;
  const only = { matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] };
  return isServiceAccount(name) && deepEqual(nodeSelector?.nodeSelectorTerms, [only]);
}
