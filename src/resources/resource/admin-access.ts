import type { Namespace } from '#catalog/types/core.v1.ts';
import type { Check } from '../../machinery/validation/check.ts';
import type { Call } from '../../registry/definition.ts';

const LABEL = 'resource.kubernetes.io/admin-access';

/** Admin access reaches devices that others are using, so the namespace must allow it. `check` stands at `items`. */
export function checkAdminAccess(
  items: ({ adminAccess?: boolean } | undefined)[] | undefined,
  check: Check,
  { env, namespace }: Call,
): void {
  const index = items?.findIndex((item) => item?.adminAccess) ?? -1;
  if (index < 0 || env.views.of<Namespace>('v1', 'namespaces').get(namespace)?.metadata.labels?.[LABEL] === 'true')
    return;
  check
    .item(index)
    .at('adminAccess')
    .forbidden(`admin access to devices requires the \`${LABEL}: true\` label on the containing namespace`);
}
