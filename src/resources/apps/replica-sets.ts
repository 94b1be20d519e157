import type { ReplicaSet } from '#catalog/types/apps.v1.ts';
import { ageColumn, countColumn, nameColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { defaultPodTemplate } from '../core/pods/template.ts';
import {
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

export const replicaSets: ResourceDefinition = defineResource<ReplicaSet>('apps/v1', 'replicasets', {
  defaults({ spec }, features) {
    spec.replicas ??= 1;
    defaultPodTemplate(spec.template, features);
  },
  prepare: prepareWorkload,
  generation: ({ spec }) => spec,
  validate(set, check, old, { env }) {
    checkCounts(set.spec, check.at('spec'), ['replicas', 'minReadySeconds']);
    checkReplicatedPods(set, check, old, env);
    if (old) checkSelectorIsKept(set.spec.selector, old.spec.selector, check);
  },
  warnings: workloadWarnings,
  subresources: {
    status: {
      prepare: ({ status }, old, { env }) => dropTerminatingReplicas(status, old.status, env),
      validate({ status }, check) {
        checkReplicaCounts(status, check.at('status'), ['fullyLabeledReplicas']);
        check.at('status.terminatingReplicas').nonNegative(status.terminatingReplicas);
      },
    },
    scale: scaleBy<ReplicaSet>(({ spec }) => spec.selector),
  },
  columns: [
    nameColumn,
    countColumn('Desired', ({ spec }) => spec.replicas),
    countColumn('Current', ({ status }) => status.replicas),
    countColumn('Ready', ({ status }) => status.readyReplicas),
    ageColumn,
    ...containerColumns<ReplicaSet>(({ spec }) => spec.template),
    selectorColumn(({ spec }) => spec.selector),
  ],
});
