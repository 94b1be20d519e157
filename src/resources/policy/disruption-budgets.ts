import type { PodDisruptionBudget as Budget } from '#catalog/types/policy.v1.ts';
import { checkConditions } from '../../machinery/validation/conditions.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { checkLabelSelector, hasInvalidLabelValue } from '../../machinery/validation/labels.ts';
import { anyName } from '../../machinery/validation/metadata.ts';
import { ageColumn, countColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { checkPartialShare } from '../apps/pod-share.ts';
import { checkCounts } from '../apps/workload.ts';

export const disruptionBudgets: ResourceDefinition = defineResource<Budget>('policy/v1', 'poddisruptionbudgets', {
  name: anyName,
  anyFinalizer: true,
  checksMetadataLastIn: 'policy/v1',
  recheckMetadata: 'nothing',
  requiresVersion: true,
  generation: ({ spec }) => spec,
  prepare({ spec }, old, { env }) {
    if (!env.features.has('PDBUnhealthyPodEvictionPolicy') && old?.spec.unhealthyPodEvictionPolicy === undefined)
      spec.unhealthyPodEvictionPolicy = undefined;
  },
  validate({ spec }, check, old, { env }) {
    const { minAvailable, maxUnavailable, selector, unhealthyPodEvictionPolicy: policy } = spec;
    if (minAvailable !== undefined && maxUnavailable !== undefined) {
      const shown = internalForm(env.catalog.type('policy.v1.PodDisruptionBudgetSpec'), spec);
      check.at('spec').invalid(shown, 'minAvailable and maxUnavailable cannot be both set');
    }
    checkPartialShare(minAvailable, check.at('spec.minAvailable'));
    checkPartialShare(maxUnavailable, check.at('spec.maxUnavailable'));
    checkLabelSelector(selector, check.at('spec.selector'), { anyValue: hasInvalidLabelValue(old?.spec.selector) });
    if (policy !== undefined)
      check.at('spec.unhealthyPodEvictionPolicy').oneOf(policy, ['AlwaysAllow', 'IfHealthyBudget']);
  },
  subresources: {
    status: {
      recheckMetadata: 'nothing',
      validate({ status }, check, _old, { env }) {
        checkConditions(status.conditions, check.at('status.conditions'), env.features);
        checkCounts(status, check.at('status'), [
          'disruptionsAllowed',
          'currentHealthy',
          'desiredHealthy',
          'expectedPods',
        ]);
      },
    },
  },
  columns: [
    nameColumn,
    textColumn('Min Available', ({ spec }) => String(spec.minAvailable ?? 'N/A')),
    textColumn('Max Unavailable', ({ spec }) => String(spec.maxUnavailable ?? 'N/A')),
    countColumn('Allowed Disruptions', ({ status }) => status.disruptionsAllowed),
    ageColumn,
  ],
});
