import type { ResourceDefinition } from '../../registry/definition.ts';
import { signingRequests } from '../certificates/signing-requests.ts';
import { componentStatuses } from '../core/component-statuses.ts';
import { events, newEvents } from '../core/events.ts';
import { nodes } from '../core/nodes.ts';
import { resourceQuotas } from '../core/resource-quotas.ts';
import { FLOW_CONTROL_BETAS } from '../flowcontrol/flow-control-betas.ts';
import { flowSchemas } from '../flowcontrol/flow-schemas.ts';
import { priorityLevels } from '../flowcontrol/priority-levels.ts';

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
