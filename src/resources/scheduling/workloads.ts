import type { PodGroupTemplate, Workload, WorkloadSpec } from '#catalog/types/scheduling.v1beta1.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain, pathSegment } from '../../machinery/validation/formats.ts';
import { ageColumn, nameColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { checkUnchanged, checkUnion } from '../declared-rules.ts';
import { checkGroupSpec, checkNamedList, checkRequired, dropGatedGroupFields, GROUPS_API } from './group-spec.ts';

const TEMPLATES = { max: 8, type: 'PodGroupTemplate' };

const templatesOf = (spec: WorkloadSpec | undefined): PodGroupTemplate[] => spec?.podGroupTemplates ?? [];

export const workloads: ResourceDefinition = defineResource<Workload>(GROUPS_API, 'workloads', {
  requiresVersion: true,
  prepare({ spec }, old, { env }) {
    for (const [index, template] of templatesOf(spec).entries()) {
      dropGatedGroupFields(template, templatesOf(old?.spec)[index], env.features);
      template.schedulingConstraints ??= null;
    }
    // Its gate is alpha in every release, and cannot be opened here.
    if (!old?.spec.compositePodGroupTemplates) spec.compositePodGroupTemplates = undefined;
  },
  validate({ spec }, root, old, { env }) {
    const check = root.at('spec');
    const [first, ...others] = templatesOf(spec);
    if (others.some((each) => each.priorityClassName !== first?.priorityClassName || each.priority !== first?.priority))
      check.invalid(null, 'detected multiple priority configurations');
    checkUnion(spec, ['podGroupTemplates', 'compositePodGroupTemplates'], check);
    const { controllerRef, compositePodGroupTemplates } = spec;
    if (old) checkUnchanged(spec, old.spec, ['controllerRef'], check);
    else if (controllerRef) {
      const at = check.at('controllerRef');
      if (controllerRef.apiGroup) at.at('apiGroup').matches(controllerRef.apiGroup, dnsSubdomain);
      for (const field of ['kind', 'name'] as const) checkRequired(controllerRef[field], at.at(field), pathSegment);
    }
    checkTemplates(spec, check.at('podGroupTemplates'), old?.spec, env.catalog);
    if (!deepEqual(compositePodGroupTemplates, old?.spec.compositePodGroupTemplates))
      check.at('compositePodGroupTemplates').forbidden('');
  },
  columns: [nameColumn, ageColumn],
});

function checkTemplates(spec: WorkloadSpec, check: Check, old: WorkloadSpec | undefined, catalog: Catalog): void {
  const templates = templatesOf(spec);
  const before = new Map(templatesOf(old).map((template) => [template.name, template]));
  const ofList = check.apart();
  ofList.maxItems(templates, TEMPLATES.max);
  if (old) {
    ofList.each(templates, ({ name }, at) => before.has(name) || at.forbidden('item may not be added'));
    for (const name of before.keys())
      if (!templates.some((each) => each.name === name)) ofList.forbidden('item may not be removed');
  }
  check.include(ofList);
  if (ofList.failed) return;
  checkNamedList(templates, check, TEMPLATES, catalog, (template, at) => {
    checkRequired(template.name, at.at('name'), dnsLabel);
    checkGroupSpec(template, at, before.get(template.name), catalog);
  });
}
