import type { ClusterRole, PolicyRule } from '#catalog/types/rbac.v1.ts';
import { RBAC_VERSION } from '../../kind-helpers/policy-rules.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { asJson } from '../../machinery/object.ts';
import { selects } from '../../machinery/selectors/labels.ts';
import { compareText } from '../../machinery/text-order.ts';
import { WorkQueue } from '../../registry/work-queue.ts';
import type { HousekeepingParts } from './parts.ts';

function rulesFor({ metadata, aggregationRule }: ClusterRole, roles: readonly ClusterRole[]): PolicyRule[] {
  const rules = (aggregationRule?.clusterRoleSelectors ?? [])
    .flatMap((selector) =>
      roles.filter((role) => role.metadata.name !== metadata.name && selects(selector, role.metadata.labels)),
    )
    .flatMap((role) => role.rules ?? []);
  return [...new Map(rules.map((rule) => [stringify(asJson(rule)), rule])).values()];
}

/** Gives each ClusterRole with an `aggregationRule` the rules of those that it selects. */
export function aggregateClusterRoles({ env, context }: HousekeepingParts): WorkQueue {
  const view = env.views.of<ClusterRole>(RBAC_VERSION, 'clusterroles');
  /** By name. */
  const [all, aggregating] = [new Map<string, ClusterRole>(), new Map<string, ClusterRole>()];
  const queue = new WorkQueue('aggregate ClusterRoles', context, async () => {
    const roles = [...all.values()].sort((a, b) => compareText(a.metadata.name, b.metadata.name));
    for (const role of [...aggregating.values()]) {
      const rules = rulesFor(role, roles);
      if (!deepEqual(rules, role.rules ?? []))
        await env.client.update(RBAC_VERSION, 'clusterroles', { ...role, rules });
    }
  });
  const isAggregated = (role: ClusterRole | undefined): boolean =>
    role !== undefined &&
    [...aggregating.values()].some(({ aggregationRule }) =>
      aggregationRule?.clusterRoleSelectors?.some((selector) => selects(selector, role.metadata.labels)),
    );
  view.follow((current, previous) => {
    const name = (current ?? previous)?.metadata.name ?? '';
    if (current) all.set(name, current);
    else all.delete(name);
    if (current?.aggregationRule) aggregating.set(name, current);
    else aggregating.delete(name);
    if (current?.aggregationRule || isAggregated(current) || isAggregated(previous)) queue.add('');
  });
  return queue;
}
