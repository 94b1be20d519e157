import type { ResourceDefinition } from '../../registry/definition.ts';
import { componentStatuses } from './component-statuses.ts';
import { events, newEvents } from './events.ts';
import { FLOW_CONTROL_BETAS } from './flow-control-betas.ts';
import { flowSchemas } from './flow-schemas.ts';
import { nodes } from './nodes.ts';
import { priorityLevels } from './priority-levels.ts';
import { resourceQuotas } from './resource-quotas.ts';
import { signingRequests } from './signing-requests.ts';

export const CLUSTER_RESOURCES: readonly ResourceDefinition[] = [
  componentStatuses,
  events,
  flowSchemas,
  newEvents,
  nodes,
  priorityLevels,
  resourceQuotas,
  signingRequests,
  ...FLOW_CONTROL_BETAS,
];
