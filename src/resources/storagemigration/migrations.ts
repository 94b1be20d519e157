// Requests to write every object of a resource anew. kube-controller-manager carries them out.

import type { StorageVersionMigration as Migration } from '#catalog/types/storagemigration.v1beta1.ts';
import { qualifiedName } from '../../machinery/errors/status-error.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { checkConditions } from '../../machinery/validation/conditions.ts';
import { dns1035Label, dnsSubdomain, type Format } from '../../machinery/validation/formats.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { publicForm } from '../declared-rules.ts';
import { keepMetadata } from '../keep-metadata.ts';

const STATES = ['Running', 'Failed', 'Succeeded'];

const statesOf = ({ status: { conditions = [] } }: Migration): string[] =>
  conditions.filter(({ type, status }) => status === 'True' && STATES.includes(type)).map(({ type }) => type);

function checkName(name: string, check: Check, format: Format): void {
  const problems = format(name);
  check.holds(problems.length === 0, name, problems.join(','));
}

export const migrations: ResourceDefinition = defineResource<Migration>(
  'storagemigration.k8s.io/v1beta1',
  'storageversionmigrations',
  {
    requiresVersion: true,
    recheckMetadata: 'both',
    validate({ spec }, check, old, { env }) {
      const { group, resource } = spec.resource;
      const at = check.at('spec.resource');
      if (at.at('resource').present(resource, 'resource is required to be set'))
        checkName(resource, at.at('resource'), dns1035Label);
      if (group) checkName(group, at.at('group'), dnsSubdomain);
      if (!old) return;
      const schema = env.catalog.type('storagemigration.v1beta1.StorageVersionMigrationSpec');
      check.at('spec').immutable(spec, old.spec, internalForm(schema, spec));
    },
    subresources: {
      status: {
        ignored: [['metadata'], ['spec']],
        prepare: keepMetadata,
        validate: (migration, check, old, { env }) => checkStatus(migration, check.at('status'), old, env.catalog),
      },
    },
    columns: [
      textColumn('Name', ({ metadata }) => metadata.name, 'The name of the object.'),
      textColumn('Resource', ({ spec: { resource } }) =>
        qualifiedName({ group: resource.group, name: resource.resource }),
      ),
      textColumn('Status', (migration) => statesOf(migration).at(-1) ?? 'Unknown'),
    ],
  },
);

function checkStatus(migration: Migration, check: Check, old: Migration, catalog: Catalog): void {
  const { conditions, resourceVersion = '' } = migration.status;
  const isRelaxed = catalog.features.has('MigrationStatusRelaxed');
  const atVersion = check.at('resourceVersion');
  if (resourceVersion || !isRelaxed)
    atVersion.holds(
      /^[1-9]\d*$/.test(resourceVersion),
      resourceVersion,
      `resource version is not well formed: ${resourceVersion}`,
    );
  checkConditions(conditions, check.at('conditions'), catalog.features);
  if (old.status.resourceVersion) atVersion.immutable(resourceVersion, old.status.resourceVersion);

  const [now, before] = [new Set(statesOf(migration)), new Set(statesOf(old))];
  const refuse = (why: string): void =>
    check.at('conditions').invalid(conditions && publicForm(catalog.type('[]meta.v1.Condition'), conditions), why);
  if (now.has('Succeeded') && now.has('Failed'))
    refuse('Both success and failed conditions cannot be true at the same time');
  for (const [state, word] of [
    ['Succeeded', 'Success'],
    ['Failed', 'Failed'],
  ] as const) {
    if (!isRelaxed && now.has(state) && now.has('Running'))
      refuse(`Running condition cannot be true when ${word.toLowerCase()} condition is true`);
    if (before.has(state) && !now.has(state)) refuse(`${word} condition cannot be set to false once it is true`);
  }
}
