import type { ComponentCondition, ComponentStatus } from '#catalog/types/core.v1.ts';
import { nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';

const healthOf = ({ conditions }: ComponentStatus): ComponentCondition | undefined => conditions?.[0];

/**
 * Only the store, under the name by which clients know it. kube-apiserver also probes the ports on which a scheduler
 * and a controller manager would listen if they shared its host; keelson makes no such guess.
 */
export const componentStatuses: ResourceDefinition = defineResource<ComponentStatus>('v1', 'componentstatuses', {
  deprecation: 'v1 ComponentStatus is deprecated in v1.19+',
  compute(env) {
    const problem = env.storageProblem();
    const health = { type: 'Healthy', status: problem ? 'False' : 'True', message: problem ?? 'ok' };
    return [{ metadata: { name: 'etcd-0' }, conditions: [health] }];
  },
  columns: [
    nameColumn,
    textColumn('Status', (component) => (healthOf(component)?.status === 'True' ? 'Healthy' : 'Unhealthy')),
    textColumn('Message', (component) => healthOf(component)?.message),
    textColumn('Error', (component) => healthOf(component)?.error),
  ],
});
