import type { PodTemplate } from '#catalog/types/core.v1.ts';
import { formatSelector } from '../../machinery/selectors/labels.ts';
import { nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { isSame } from './pods/compare.ts';
import { checkPodTemplate, defaultPodTemplate, dropGatedTemplateFields, podTemplateWarnings } from './pods/template.ts';

const ofContainers = (field: 'name' | 'image') => (object: PodTemplate) =>
  object.template.spec.containers?.map((container) => container[field]).join(',');

export const podTemplates: ResourceDefinition = defineResource<PodTemplate>('v1', 'podtemplates', {
  defaults: ({ template }, features) => defaultPodTemplate(template, features),
  prepare({ metadata, template }, old, { env }) {
    dropGatedTemplateFields(template, old?.template, env.features);
    if (!isSame(env, 'PodTemplateSpec', template, old?.template))
      metadata.generation = Number(old?.metadata.generation ?? 0) + 1;
  },
  validate: ({ template }, check, old, { env }) => checkPodTemplate(template, check.at('template'), old?.template, env),
  warnings: ({ metadata, template }, old, write) =>
    metadata.generation === old?.metadata.generation ? [] : podTemplateWarnings(template, 'template', write),
  deletion: { returnsObject: true },
  columns: [
    nameColumn,
    textColumn('Containers', ofContainers('name')),
    textColumn('Images', ofContainers('image')),
    textColumn('Pod Labels', ({ template }) => formatSelector({ matchLabels: template.metadata.labels }) || '<none>'),
  ],
});
