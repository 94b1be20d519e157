import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import type { PriorityClass } from '#catalog/types/scheduling.v1.ts';
import type { Environment } from '../../contracts/environment.ts';
import { asObject } from '../../machinery/object.ts';
import { ageColumn, countColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { checkChoice } from '../core/pods/validation/formats.ts';
import { PREEMPTION_POLICIES } from '../core/pods/validation/spec.ts';
import { MAX_USER_PRIORITY } from './group-spec.ts';

const isOfTheSystem = ({ name = '' }: ObjectMeta): boolean => name.startsWith('system-');

function whyNotOfTheSystem(
  { metadata: { name }, value, globalDefault }: PriorityClass,
  { catalog }: Environment,
): string | undefined {
  const own = catalog
    .bootstrap('priorityclasses')
    .map(asObject<PriorityClass>)
    .find(({ metadata }) => metadata.name === name);
  if (!own) return `${name} is not a known system priority class`;
  if (own.value !== value) return `value of ${name} PriorityClass must be ${own.value}`;
  return globalDefault ? `globalDefault of ${name} PriorityClass must be false` : undefined;
}

export const priorityClasses: ResourceDefinition = defineResource<PriorityClass>(
  'scheduling.k8s.io/v1',
  'priorityclasses',
  {
    defaults(priorityClass) {
      priorityClass.preemptionPolicy ??= 'PreemptLowerPriority';
    },
    generation: () => undefined,
    validate(priorityClass, check, old, { env }) {
      const { metadata, value, preemptionPolicy } = priorityClass;
      if (old) {
        if (value !== old.value) check.at('value').forbidden('may not be changed in an update.');
        check.at('preemptionPolicy').immutable(preemptionPolicy, old.preemptionPolicy);
        return;
      }
      if (isOfTheSystem(metadata)) {
        const why = whyNotOfTheSystem(priorityClass, env);
        if (why)
          check
            .at('metadata.name')
            .forbidden(`priority class names with 'system-' prefix are reserved for system use only. error: ${why}`);
      } else if (value > MAX_USER_PRIORITY) {
        check.at('value').forbidden(`maximum allowed value of a user defined priority is ${MAX_USER_PRIORITY}`);
      }
      checkChoice(preemptionPolicy, PREEMPTION_POLICIES, check.at('preemptionPolicy'));
    },
    deletion: {
      refusal: ({ metadata }) =>
        isOfTheSystem(metadata) ? 'this is a system priority class and cannot be deleted' : undefined,
    },
    columns: [
      nameColumn,
      countColumn('Value', ({ value }) => value),
      { name: 'Global-Default', type: 'boolean', description: '', cell: ({ globalDefault }) => globalDefault ?? false },
      ageColumn,
      {
        ...textColumn<PriorityClass>('PreemptionPolicy', ({ preemptionPolicy }) => preemptionPolicy),
        feature: 'PreemptionPolicyColumn',
      },
    ],
  },
);
