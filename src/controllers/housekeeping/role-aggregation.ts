import type { ClusterRole, PolicyRule } from '#catalog/types/rbac.v1.ts';
import { RBAC_VERSION } from '../../kinds/policy-rules.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { asJson } from '../../machinery/object.ts';
import { selects } from '../../machinery/selectors/labels.ts';
import { WorkQueue } from '../../registry/work-queue.ts';
import type { Household } from './index.ts';

function rulesFor({ metadata, aggregationRule }: ClusterRole, roles: readonly ClusterRole[]): PolicyRule[] {
  const rules = (aggregationRule?.clusterRoleSelectors ?? [])
    .flatMap((selector) =>
      roles.filter((role) => role.metadata.name !== metadata.name && selects(selector, role.metadata.labels)),
    )
    .flatMap((role) => role.rules ?? []);
  return [...new Map(rules.map((rule) => [stringify(asJson(rule)), rule])).values()];
}

/** Gives each ClusterRole with an `aggregationRule` the rules of those that it selects. */
export function aggregateClusterRoles({ env, inventory, context }: Household): WorkQueue {
  const view = env.views.of<ClusterRole>(RBAC_VERSION, 'clusterroles');
  const queue = new WorkQueue('aggregate ClusterRoles', context, async () => {
    const roles = view.list();
    for (const role of roles.filter(({ aggregationRule }) => aggregationRule)) {
      const rules = rulesFor(role, roles);
      if (!deepEqual(rules, role.rules ?? []))
        await env.client.update(RBAC_VERSION, 'clusterroles', { ...role, rules });
    }
  });
  inventory.onChange(({ collection }) => collection === 'clusterroles' && queue.add(''));
  return queue;
}
