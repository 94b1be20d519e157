// What an eviction asks of the PodDisruptionBudget that covers its pod.
import type { Pod } from '#catalog/types/core.v1.ts';
import type { Condition } from '#catalog/types/meta.v1.ts';
import type { PodDisruptionBudget } from '#catalog/types/policy.v1.ts';
import type { Environment } from '../../../contracts/environment.ts';
import { hasCondition } from '../../../kind-helpers/pod-conditions.ts';
import { forbidden, StatusError } from '../../../machinery/errors/status-error.ts';
import { selects } from '../../../machinery/selectors/labels.ts';
import { now } from '../../../machinery/time.ts';

export const BUDGETS = ['policy/v1', 'poddisruptionbudgets'] as const;

/** The controller removes each entry once it has seen the pod go. */
const MAX_DISRUPTED_PODS = 2000;

const NOT_NOW = 'does not allow evicting pods currently';

export function budgetOf({ metadata }: Pod, { views }: Environment): PodDisruptionBudget | undefined {
  const [budget, another] = views
    .of<PodDisruptionBudget>(...BUDGETS)
    .list(metadata.namespace)
    .filter(({ spec }) => selects(spec.selector, metadata.labels));
  if (another)
    throw new StatusError(
      500,
      '',
      'This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.',
    );
  return budget;
}

/** A pod that is not ready is not among the healthy ones, so its going may cost nothing. */
export const isFreeToGo = (pod: Pod, { spec, status }: PodDisruptionBudget, { features }: Environment): boolean =>
  !hasCondition(pod.status, 'Ready') &&
  ((spec.unhealthyPodEvictionPolicy === 'AlwaysAllow' && features.has('PDBUnhealthyPodEvictionPolicy')) ||
    (status.desiredHealthy > 0 && status.currentHealthy >= status.desiredHealthy));

const violation = (why: string, retryAfterSeconds?: number): StatusError =>
  new StatusError(429, 'TooManyRequests', "Cannot evict pod as it would violate the pod's disruption budget.", {
    causes: [{ reason: 'DisruptionBudget', message: `The disruption budget ${why}` }],
    retryAfterSeconds,
  });

function withNoneAllowed({ conditions = [], observedGeneration }: PodDisruptionBudget['status']): Condition[] {
  const old = conditions.find(({ type }) => type === 'DisruptionAllowed');
  const lastTransitionTime = old?.status === 'False' ? old.lastTransitionTime : now();
  const condition = {
    type: 'DisruptionAllowed',
    status: 'False',
    observedGeneration,
    lastTransitionTime,
    reason: 'InsufficientPods',
    message: '',
  };
  return old ? conditions.map((each) => (each === old ? condition : each)) : [...conditions, condition];
}

function whyNone(
  { conditions, desiredHealthy, currentHealthy }: PodDisruptionBudget['status'],
  explains: boolean,
): string {
  const tooFew = `needs ${desiredHealthy} healthy pods and has ${currentHealthy} currently`;
  if (!explains) return tooFew;
  const { status, reason, message } = conditions?.find(({ type }) => type === 'DisruptionAllowed') ?? {};
  const said = status === 'False' && message;
  if (said && reason === 'SyncFailed') return `${NOT_NOW} because it failed sync: ${said}`;
  if (currentHealthy <= desiredHealthy) return tooFew;
  return said ? `${NOT_NOW} (${reason}): ${said}` : NOT_NOW;
}

/** The budget after one more disruption. Throws if it allows none. */
export function spend(budget: PodDisruptionBudget, podName: string, { features }: Environment): PodDisruptionBudget {
  const { metadata, status } = budget;
  const { name = '', generation = 0 } = metadata;
  const { observedGeneration = 0, disruptionsAllowed: allowed, disruptedPods = {} } = status;
  if (observedGeneration < generation) throw violation(`${name} is still being processed by the server.`, 10);
  if (Object.keys(disruptedPods).length > MAX_DISRUPTED_PODS) {
    const why = 'DisruptedPods map too big - too many evictions not confirmed by PDB controller';
    const message = `The disruption budget ${name} ${NOT_NOW}: too many pending evictions not confirmed by PDB controller`;
    const causes = features.has('BudgetFaultCauses') ? [{ reason: 'DisruptionBudget', message }] : undefined;
    throw forbidden({ group: 'policy', name: 'poddisruptionbudget' }, name, why, causes);
  }
  if (allowed <= 0) throw violation(`${name} ${whyNone(status, features.has('BudgetSyncExplained'))}`);
  return {
    ...budget,
    status: {
      ...status,
      disruptionsAllowed: allowed - 1,
      disruptedPods: { ...disruptedPods, [podName]: now() },
      conditions: allowed === 1 ? withNoneAllowed(status) : status.conditions,
    },
  };
}
