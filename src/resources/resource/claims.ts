import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import type { ResourceClaim, ResourceClaimTemplate } from '#catalog/types/resource.v1.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { checkAnnotations, checkLabels } from '../../machinery/validation/labels.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { checkUnchanged } from '../declared-rules.ts';
import { checkAdminAccess } from './admin-access.ts';
import { checkClaim, defaultAllocation, defaultClaim, dropGatedClaimFields } from './claim-spec.ts';
import { claimStatus } from './claim-status.ts';
import { isDeclared } from './declared-formats.ts';
import { DEVICES_API } from './formats.ts';

function checkSpecIsKept(spec: object, old: object, check: Check, type: string, catalog: Catalog): void {
  if (!deepEqual(spec, old)) check.at('spec').invalid(internalForm(catalog.type(type), spec), 'field is immutable');
}

/** The first releases report the faults of an updated spec twice. */
async function repeatingOnUpdate(
  check: Check,
  old: unknown,
  { features }: Catalog,
  checkSpec: () => Promise<void>,
): Promise<void> {
  const first = check.causes.length;
  await checkSpec();
  if (old && !features.has('ClaimSpecCheckedOnce')) check.causes.push(...check.causes.slice(first));
}

function checkTemplateMetadata({ labels, annotations, ...others }: ObjectMeta, check: Check): void {
  checkLabels(labels, check.at('labels'));
  checkAnnotations(annotations, check.at('annotations'));
  for (const [field, value] of Object.entries(others))
    if (value != null) check.at(field === 'uid' ? 'uID' : field).forbidden('cannot be set');
}

export const resourceClaims: ResourceDefinition = defineResource<ResourceClaim>(DEVICES_API, 'resourceclaims', {
  defaults({ spec, status }) {
    defaultClaim(spec.devices);
    defaultAllocation(status.allocation);
  },
  prepare: ({ spec }, old, { env }) => dropGatedClaimFields(spec.devices, old?.spec.devices, env.features),
  recheckMetadata: 'both',
  async validate({ spec }, check, old, write) {
    const { env } = write;
    if (old && isDeclared(env.catalog)) checkUnchanged({ spec }, { spec: old.spec }, ['spec'], check);
    else if (old) checkSpecIsKept(spec, old.spec, check, 'resource.v1.ResourceClaimSpec', env.catalog);
    else
      checkAdminAccess(
        spec.devices.requests?.map(({ exactly }) => exactly),
        check.at('spec.devices.requests'),
        write,
      );
    if (old && env.features.has('ClaimSpecCheckedOnce')) return;
    await repeatingOnUpdate(check, old, env.catalog, () =>
      checkClaim(spec.devices, check.at('spec.devices'), write, old !== undefined),
    );
  },
  subresources: { status: { ...claimStatus, ignored: [['metadata'], ['spec']] } },
  without: { ClaimStatusOwnsNoMetadata: { subresources: { status: claimStatus } } },
  deletion: { returnsObject: true },
  columns: [
    nameColumn,
    textColumn('State', ({ metadata, status }) => {
      const states = [
        metadata.deletionTimestamp && 'deleted',
        status.allocation && 'allocated',
        status.reservedFor && 'reserved',
      ];
      return states.filter(Boolean).join(',') || 'pending';
    }),
    ageColumn,
  ],
});

export const resourceClaimTemplates: ResourceDefinition = defineResource<ResourceClaimTemplate>(
  DEVICES_API,
  'resourceclaimtemplates',
  {
    defaults: ({ spec }) => defaultClaim(spec.spec.devices),
    prepare: ({ spec }, old, { env }) => dropGatedClaimFields(spec.spec.devices, old?.spec.spec.devices, env.features),
    recheckMetadata: 'both',
    async validate({ spec }, check, old, write) {
      const { env } = write;
      const { devices } = spec.spec;
      if (old) checkSpecIsKept(spec, old.spec, check, 'resource.v1.ResourceClaimTemplateSpec', env.catalog);
      else
        checkAdminAccess(
          devices.requests?.map(({ exactly }) => exactly),
          check.at('spec.devices.requests'),
          write,
        );
      await repeatingOnUpdate(check, old, env.catalog, () => {
        checkTemplateMetadata(spec.metadata, check.at('spec.metadata'));
        return checkClaim(devices, check.at('spec.spec.devices'), write, old !== undefined);
      });
    },
    deletion: { returnsObject: true },
    columns: [nameColumn, ageColumn],
  },
);
