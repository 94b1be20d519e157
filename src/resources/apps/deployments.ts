import type { Deployment, DeploymentStrategy } from '#catalog/types/apps.v1.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { ageColumn, countColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { defaultPodTemplate } from '../core/pods/template.ts';
import { amountOf, checkPartialShare, checkShare, withZeroShares } from './pod-share.ts';
import {
  checkCollisionCount,
  checkCounts,
  checkReplicaCounts,
  checkReplicatedPods,
  checkSelectorIsKept,
  dropTerminatingReplicas,
  prepareWorkload,
  scaleBy,
  workloadWarnings,
} from './workload.ts';
import { containerColumns, selectorColumn } from './workload-columns.ts';

export const deployments: ResourceDefinition = defineResource<Deployment>('apps/v1', 'deployments', {
  defaults({ spec }, features) {
    spec.replicas ??= 1;
    spec.revisionHistoryLimit ??= 10;
    spec.progressDeadlineSeconds ??= 600;
    spec.strategy.type ??= 'RollingUpdate';
    if (spec.strategy.type === 'RollingUpdate') {
      spec.strategy.rollingUpdate ??= {};
      spec.strategy.rollingUpdate.maxUnavailable ??= '25%';
      spec.strategy.rollingUpdate.maxSurge ??= '25%';
    }
    defaultPodTemplate(spec.template, features);
  },
  prepare: prepareWorkload,
  // The controller copies the annotations to its ReplicaSets.
  generation: ({ spec, metadata }) => [spec, metadata.annotations],
  validate(deployment, check, old, { env }) {
    const { strategy, minReadySeconds = 0, progressDeadlineSeconds: deadline } = deployment.spec;
    checkCounts(deployment.spec, check.at('spec'), ['replicas']);
    checkReplicatedPods(deployment, check, old, env);
    checkStrategy(strategy, check.at('spec.strategy'), env.catalog);
    checkCounts(deployment.spec, check.at('spec'), [
      'minReadySeconds',
      'revisionHistoryLimit',
      'progressDeadlineSeconds',
    ]);
    if (deadline !== undefined && deadline <= minReadySeconds)
      check.at('spec.progressDeadlineSeconds').invalid(deadline, 'must be greater than minReadySeconds');
    if (old) checkSelectorIsKept(deployment.spec.selector, old.spec.selector, check);
  },
  warnings: workloadWarnings,
  subresources: {
    status: {
      ignored: [['spec'], ['metadata', 'labels']],
      prepare({ metadata, status }, old, { env }) {
        metadata.labels = old.metadata.labels;
        dropTerminatingReplicas(status, old.status, env);
      },
      validate({ status }, check, old) {
        checkReplicaCounts(status, check.at('status'), ['updatedReplicas']);
        checkCounts(status, check.at('status'), ['unavailableReplicas', 'terminatingReplicas']);
        checkCollisionCount(status, old.status, check.at('status'));
      },
    },
    scale: scaleBy<Deployment>(({ spec }) => spec.selector),
  },
  columns: [
    nameColumn,
    textColumn('Ready', ({ spec, status }) => `${status.readyReplicas ?? 0}/${spec.replicas}`),
    countColumn('Up-to-date', ({ status }) => status.updatedReplicas, 'string'),
    countColumn('Available', ({ status }) => status.availableReplicas, 'string'),
    ageColumn,
    ...containerColumns<Deployment>(({ spec }) => spec.template),
    selectorColumn(({ spec }) => spec.selector),
  ],
});

function checkStrategy(strategy: DeploymentStrategy, check: Check, catalog: Catalog): void {
  const at = check.at('rollingUpdate');
  if (strategy.type === 'Recreate') {
    if (strategy.rollingUpdate) at.forbidden("may not be specified when strategy `type` is 'Recreate'");
  } else if (strategy.type === 'RollingUpdate') {
    const { maxUnavailable, maxSurge } = strategy.rollingUpdate ?? {};
    checkPartialShare(maxUnavailable, at.at('maxUnavailable'));
    checkShare(maxSurge, at.at('maxSurge'));
    if (amountOf(maxUnavailable) === 0 && amountOf(maxSurge) === 0)
      at.at('maxUnavailable').invalid(maxUnavailable, 'may not be 0 when `maxSurge` is 0');
  } else {
    const rollingUpdate = strategy.rollingUpdate && withZeroShares(strategy.rollingUpdate);
    const shown = internalForm(catalog.type('apps.v1.DeploymentStrategy'), { ...strategy, rollingUpdate });
    check.unsupported(shown, ['Recreate', 'RollingUpdate']);
  }
}
