// A delete that respects disruption budgets.
import type { Pod } from '#catalog/types/core.v1.ts';
import type { DeleteOptions, Preconditions } from '#catalog/types/meta.v1.ts';
import type { Eviction, PodDisruptionBudget } from '#catalog/types/policy.v1.ts';
import type { Transaction } from '../../../contracts/views.ts';
import { checkDeleteOptions } from '../../../endpoints/options.ts';
import { hasFinished, withCondition } from '../../../kind-helpers/pod-conditions.ts';
import { badRequest, conflict, notFound, unclassified } from '../../../machinery/errors/status-error.ts';
import { deepEqual } from '../../../machinery/json/value.ts';
import { type Call, defineAction } from '../../../registry/definition.ts';
import { PODS, success } from './binding.ts';
import { BUDGETS, budgetOf, isFreeToGo, spend } from './disruption-budget.ts';

const DISRUPTION = {
  type: 'DisruptionTarget',
  status: 'True',
  reason: 'EvictionByEvictionAPI',
  message: 'Eviction API: evicting',
};

function checkPreconditions({ metadata }: Pod, { uid, resourceVersion }: Preconditions = {}): void {
  function require(what: string, wanted: string | undefined, found: string | undefined, guess: string): void {
    if (wanted === undefined || wanted === found) return;
    const why = `the ${what} in the precondition (${wanted}) does not match the ${what} in record (${found}). The object might have been ${guess}`;
    throw conflict({ group: '', name: 'Pod' }, metadata.name ?? '', why);
  }
  require('UID', uid, metadata.uid, 'deleted and then recreated');
  require('ResourceVersion', resourceVersion, metadata.resourceVersion, 'modified');
}

/** The budget is spent and the pod marked in one commit, so that two evictions never share an allowance. */
function markForEviction(transaction: Transaction, { env, name, namespace }: Call, options: DeleteOptions): Pod {
  const pods = env.views.of<Pod>('v1', 'pods');
  const pod = transaction.read(pods, name, namespace);
  if (!pod) throw notFound(PODS, name);

  const isServing = !hasFinished(pod.status) && pod.status.phase !== 'Pending' && !pod.metadata.deletionTimestamp;
  const budget = isServing ? budgetOf(pod, env) : undefined;
  if (budget) {
    const budgets = env.views.of<PodDisruptionBudget>(...BUDGETS);
    transaction.read(budgets, budget.metadata.name ?? '', namespace);
    if (!isFreeToGo(pod, budget, env)) transaction.put(budgets, spend(budget, name, env));
  }
  checkPreconditions(pod, options.preconditions);
  const status = withCondition(pod.status, DISRUPTION);
  if (env.features.has('PodDisruptionConditions') && !deepEqual(status, pod.status))
    transaction.put(pods, { ...pod, status });
  return pod;
}

export const eviction = defineAction<Eviction>({
  alsoTakes: 'policy/v1beta1',
  prepare({ metadata, deleteOptions = {} }, call) {
    if (call.name !== metadata.name) throw badRequest('name in URL does not match name in Eviction object');
    if (call.dryRun && !deepEqual(deleteOptions.dryRun ?? ['All'], ['All']))
      throw unclassified(
        `Non-matching dry-run options in request and content: [All] and [${deleteOptions.dryRun?.join(' ')}]`,
      );
  },
  async run({ deleteOptions = {} }, call) {
    const { env, name, namespace } = call;
    checkDeleteOptions(deleteOptions);
    const dryRun = call.dryRun || deleteOptions.dryRun !== undefined;
    const pod = await env.client.transact((transaction) => markForEviction(transaction, call, deleteOptions), {
      dryRun,
      context: call.context,
    });
    // Once the budget is spent, the pod goes even if the client has left.
    await env.client.delete('v1', 'pods', name, namespace, {
      ...deleteOptions,
      dryRun: dryRun ? ['All'] : undefined,
      preconditions: { uid: pod.metadata.uid },
      admitted: true,
    });
    return success();
  },
});
