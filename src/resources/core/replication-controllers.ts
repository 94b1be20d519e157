import type { ReplicationController as Controller } from '#catalog/types/core.v1.ts';
import { deepCopy } from '../../machinery/json/value.ts';
import { ageColumn, countColumn, nameColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import {
  checkCounts,
  checkReplicaCounts,
  checkRunsForever,
  checkSharedDisks,
  checkTemplateIsSelected,
  isNewGeneration,
  nameWarnings,
  scaleBy,
} from '../apps/workload.ts';
import { containerColumns, selectorColumn } from '../apps/workload-columns.ts';
import { checkPodTemplate, defaultPodTemplate, dropGatedTemplateFields, podTemplateWarnings } from './pods/template.ts';

export const replicationControllers: ResourceDefinition = defineResource<Controller>('v1', 'replicationcontrollers', {
  defaults({ metadata, spec }, features) {
    spec.replicas ??= 1;
    if (!spec.template) return;
    spec.selector ??= deepCopy(spec.template.metadata.labels);
    metadata.labels ??= deepCopy(spec.template.metadata.labels);
    defaultPodTemplate(spec.template, features);
  },
  prepare({ spec }, old, { env }) {
    if (spec.template) dropGatedTemplateFields(spec.template, old?.spec.template, env.features);
  },
  generation: ({ spec }) => spec,
  repeatsCreateChecks: true,
  validate({ spec }, check, old, { env }) {
    const { selector, template } = spec;
    const atTemplate = check.at('spec.template');
    checkCounts(spec, check.at('spec'), ['replicas', 'minReadySeconds']);
    check.at('spec.selector').present(selector);
    if (!atTemplate.present(template)) return;
    checkTemplateIsSelected({ selector: { matchLabels: selector }, template }, check.at('spec'));
    checkPodTemplate(template, atTemplate, old?.spec.template, env);
    if ((spec.replicas ?? 0) > 1) checkSharedDisks(template, atTemplate, old?.spec.template, env);
    checkRunsForever(template, atTemplate, 'ReplicationController');
  },
  warnings(controller, old, write) {
    const { metadata, spec } = controller;
    // On an update, kube-apiserver warns about the template that is being replaced.
    const template = isNewGeneration(controller, old) && (old?.spec ?? spec).template;
    return [
      ...(old ? [] : nameWarnings(metadata)),
      ...(template ? podTemplateWarnings(template, 'spec.template', write) : []),
    ];
  },
  subresources: {
    status: {
      validate: ({ status }, check) => checkReplicaCounts(status, check.at('status'), ['fullyLabeledReplicas']),
    },
    scale: scaleBy<Controller>(({ spec }) => ({ matchLabels: spec.selector })),
  },
  deletion: { dependents: 'orphan' },
  fields: { 'status.replicas': ({ status }) => String(status.replicas) },
  columns: [
    nameColumn,
    countColumn('Desired', ({ spec }) => spec.replicas),
    countColumn('Current', ({ status }) => status.replicas),
    countColumn('Ready', ({ status }) => status.readyReplicas),
    ageColumn,
    ...containerColumns<Controller>(({ spec }) => spec.template),
    selectorColumn(({ spec }) => ({ matchLabels: spec.selector })),
  ],
});
