// Says in each PodDisruptionBudget how many of its pods may be evicted.
import type { Pod } from '#catalog/types/core.v1.ts';
import type { PodDisruptionBudget, PodDisruptionBudgetStatus } from '#catalog/types/policy.v1.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { getOwn } from '../../machinery/json/value.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { now } from '../../machinery/time.ts';
import { setCondition, statusText } from '../conditions.ts';
import { BUDGET, DEPLOYMENT, POD, REPLICA_SET } from '../kinds.ts';
import { controllerOf, countOf, isDeleted, keyFor, nameOf, scaled, sumOf, timeOf, uidOf } from '../objects.ts';
import { isReady } from '../pods.ts';
import type { Cluster } from '../runtime/cluster.ts';
import { labelTerms, selectedBy, selectorsIn } from '../runtime/selection.ts';

/** A pod whose eviction was allowed is expected to be deleted within this time. */
const EVICTION_MS = 120_000;

class UnknownScale extends Error {}

/** The uid and the size of what decides how many such pods there are. */
function scaleOf(cluster: Cluster, dependent: KubeObject): [uid: string, replicas: number] | undefined {
  const reference = controllerOf(dependent);
  if (!reference) return undefined;
  const found = cluster.scaleOf(reference, dependent.metadata.namespace);
  if (!found) throw new UnknownScale(`found no controllers for pod ${quote(nameOf(dependent))}`);
  const { owner, replicas } = found;
  const isOfDeployment = reference.kind === REPLICA_SET.kind && controllerOf(owner)?.kind === DEPLOYMENT.kind;
  return isOfDeployment ? scaleOf(cluster, owner) : [uidOf(owner), replicas];
}

function expectation(
  cluster: Cluster,
  { spec }: PodDisruptionBudget,
  pods: readonly Pod[],
): { expectedPods: number; desiredHealthy: number } {
  const { minAvailable, maxUnavailable } = spec;
  if (typeof minAvailable === 'number') return { expectedPods: pods.length, desiredHealthy: minAvailable };
  if ((minAvailable ?? maxUnavailable) === undefined) return { expectedPods: 0, desiredHealthy: 0 };
  const oneOfEach = new Map(pods.map((pod) => [controllerOf(pod)?.uid, pod]));
  const scales = new Map([...oneOfEach.values()].map((pod) => scaleOf(cluster, pod) ?? ['', 0]));
  const expectedPods = sumOf([...scales.values()], (replicas) => replicas);
  const amount = scaled(minAvailable ?? maxUnavailable, expectedPods, Math.ceil);
  return { expectedPods, desiredHealthy: minAvailable === undefined ? Math.max(expectedPods - amount, 0) : amount };
}

function withVerdict(status: PodDisruptionBudgetStatus, failure = ''): PodDisruptionBudgetStatus {
  const { disruptionsAllowed, observedGeneration, conditions } = status;
  const reason = failure ? 'SyncFailed' : disruptionsAllowed > 0 ? 'SufficientPods' : 'InsufficientPods';
  const verdict = {
    type: 'DisruptionAllowed',
    status: statusText(disruptionsAllowed),
    observedGeneration,
    reason,
    message: failure,
  };
  return { ...status, conditions: setCondition(conditions, { ...verdict, lastTransitionTime: now() }) };
}

export function runDisruptionBudgets(cluster: Cluster): void {
  const { writer } = cluster.actor('disruption-controller');
  const [budgets, allPods] = [cluster.mirror(BUDGET), cluster.mirror(POD)];
  const loop = cluster.loopOver(BUDGET, async (budget, key) => {
    const { metadata, spec, status } = budget;
    const pods = selectedBy(allPods.index(labelTerms), metadata.namespace, spec.selector);
    loop.rest(key, pods.length);
    const disruptedPods: Record<string, string> = {};
    for (const pod of status.disruptedPods ? pods : []) {
      const since = getOwn(status.disruptedPods, nameOf(pod));
      const leftMs = timeOf(since) + EVICTION_MS - Date.now();
      if (!since || isDeleted(pod) || leftMs <= 0) continue;
      disruptedPods[nameOf(pod)] = since;
      loop.after(key, leftMs);
    }
    const currentHealthy = countOf(
      pods,
      (pod) => isReady(pod) && !isDeleted(pod) && !getOwn(disruptedPods, nameOf(pod)),
    );
    try {
      const expected = expectation(cluster, budget, pods);
      const disruptionsAllowed = expected.expectedPods > 0 ? Math.max(currentHealthy - expected.desiredHealthy, 0) : 0;
      const counted = {
        ...expected,
        currentHealthy,
        disruptionsAllowed,
        disruptedPods,
        observedGeneration: metadata.generation,
      };
      await writer.setStatus(BUDGET, budget, withVerdict({ ...status, ...counted }));
    } catch (error) {
      if (!(error instanceof UnknownScale)) throw error;
      await writer.setStatus(BUDGET, budget, withVerdict({ ...status, disruptionsAllowed: 0 }, error.message));
    }
  });

  const selecting = selectorsIn(budgets, ({ spec }) => spec.selector);
  allPods.follow((current, previous) => {
    for (const pod of [current, previous]) if (pod) loop.addAll(selecting(pod).map(keyFor));
  });
}
