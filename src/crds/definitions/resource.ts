import type { CustomResourceDefinition } from '#catalog/types/apiextensions.v1.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import type { LazyValidation } from '../lazy-validation.ts';
import { DEFINITION_COLUMNS } from './columns.ts';
import { CLEANUP_FINALIZER, DEFINITIONS, DEFINITIONS_VERSION, withCondition } from './conditions.ts';
import { asV1beta1 } from './etcd-form.ts';
import { dropGatedFields } from './gated-fields.ts';
import { checkNames } from './naming.ts';

const storageVersionOf = ({ spec }: CustomResourceDefinition): string | undefined =>
  spec.versions?.find(({ storage }) => storage)?.name;

export function customResourceDefinitions(validation: LazyValidation): ResourceDefinition {
  return defineResource<CustomResourceDefinition>(DEFINITIONS_VERSION, DEFINITIONS, {
    anyFinalizer: true,
    requiresVersion: true,
    inEtcd: asV1beta1,
    defaults(definition) {
      const { spec, status } = definition;
      const { names } = spec;
      names.singular ??= names.kind.toLowerCase() || undefined;
      if (names.kind) names.listKind ??= `${names.kind}List`;
      spec.conversion ??= { strategy: 'None' };
      const service = spec.conversion.webhook?.clientConfig?.service;
      if (service) service.port ??= 443;
      const stored = storageVersionOf(definition);
      if (!status.storedVersions?.length && stored !== undefined) status.storedVersions = [stored];
    },
    generation: ({ spec }) => spec,
    prepare(definition, old, { env }) {
      dropGatedFields(definition, old, env.features);
      const stored = storageVersionOf(definition);
      const storedVersions = definition.status.storedVersions ?? [];
      if (stored !== undefined && !storedVersions.includes(stored))
        definition.status = { ...definition.status, storedVersions: [...storedVersions, stored] };
    },
    async validate(definition, check, old, { env, warn, context }) {
      const { metadata, spec } = definition;
      for (const field of old ? [] : (['generateName', 'name'] as const)) {
        const name = metadata[field];
        if (name)
          check
            .at('metadata')
            .at(field)
            .holds(name === `${spec.names.plural}.${spec.group}`, name, 'must be spec.names.plural+"."+spec.group');
      }
      const [{ checkDefinition }, { cel }] = await Promise.all([import('./check-spec.ts'), validation.load()]);
      const warnings = await checkDefinition(definition, old, check, env.catalog, cel, context);
      if (!check.failed) for (const warning of warnings) warn(warning);
    },
    subresources: {
      status: {
        ignored: (features) => (features.has('CustomStatusDisownsMetadata') ? [['spec']] : [['metadata'], ['spec']]),
        validate: ({ status }, check) => checkNames(status.acceptedNames, check.at('status.acceptedNames')),
      },
    },
    columns: DEFINITION_COLUMNS,
    without: { DefinitionColumns: { columns: undefined } },
    deletion: {
      begin({ metadata, status }) {
        if (!metadata.finalizers?.includes(CLEANUP_FINALIZER))
          metadata.finalizers = [...(metadata.finalizers ?? []), CLEANUP_FINALIZER];
        const message = 'CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon';
        status.conditions = withCondition(status.conditions, {
          type: 'Terminating',
          status: 'True',
          reason: 'InstanceDeletionPending',
          message,
        });
      },
    },
  });
}
