import type { ControllerRevision } from '#catalog/types/apps.v1.ts';
import { isObject } from '../../machinery/json/value.ts';
import { groupOf } from '../../machinery/object.ts';
import { ageColumn, countColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';

function controllerOf({ metadata }: ControllerRevision): string {
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  if (!owner) return '<none>';
  const group = groupOf(owner.apiVersion);
  return `${`${owner.kind}${group && `.${group}`}`.toLowerCase()}/${owner.name}`;
}

export const controllerRevisions: ResourceDefinition = defineResource<ControllerRevision>(
  'apps/v1',
  'controllerrevisions',
  {
    recheckMetadata: 'both',
    validate({ data, revision }, check, old, { env }) {
      check.at('revision').nonNegative(revision);
      const checksOnce = env.features.has('RevisionDataCheckedOnce');
      if (data === null && !(old && checksOnce)) check.at('data').required('data is mandatory');
      else if (!old && checksOnce && !isObject(data)) check.at('data').required('data must be a valid JSON object');
      if (old) check.at('data').immutable(data, old.data);
    },
    columns: [
      nameColumn,
      textColumn('Controller', controllerOf),
      countColumn('Revision', ({ revision }) => revision, 'string'),
      ageColumn,
    ],
  },
);
