import type { ResourceDefinition } from '../../registry/definition.ts';
import { autoscalers } from '../autoscaling/autoscalers.ts';
import { autoscalersV1 } from '../autoscaling/v1-form.ts';
import { cronJobs } from '../batch/cron-jobs.ts';
import { jobs } from '../batch/jobs.ts';
import { replicationControllers } from '../core/replication-controllers.ts';
import { disruptionBudgets } from '../policy/disruption-budgets.ts';
import { controllerRevisions } from './controller-revisions.ts';
import { daemonSets } from './daemon-sets.ts';
import { deployments } from './deployments.ts';
import { replicaSets } from './replica-sets.ts';
import { statefulSets } from './stateful-sets.ts';

export const WORKLOAD_RESOURCES: readonly ResourceDefinition[] = [
  autoscalers,
  autoscalersV1,
  controllerRevisions,
  cronJobs,
  daemonSets,
  deployments,
  disruptionBudgets,
  jobs,
  replicaSets,
  replicationControllers,
  statefulSets,
];
