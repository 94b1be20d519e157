import type { CustomResourceDefinition } from '#catalog/types/apiextensions.v1.ts';
import { createdAtColumn, nameColumn, textColumn, wide } from '../../registry/columns.ts';
import type { Column } from '../../registry/definition.ts';
import { isEstablished } from './conditions.ts';

const text = textColumn<CustomResourceDefinition>;

const servedVersions = ({ spec }: CustomResourceDefinition): string =>
  (spec.versions ?? [])
    .filter(({ served }) => served)
    .map(({ name, storage }) => (storage ? `${name}(storage)` : name))
    .sort()
    .join();

export const DEFINITION_COLUMNS: readonly Column<CustomResourceDefinition>[] = [
  nameColumn,
  text('Scope', ({ spec }) => spec.scope, 'Whether its objects are in namespaces.'),
  text('Versions', servedVersions, 'The versions that are served.'),
  createdAtColumn,
  wide(text('Group', ({ spec }) => spec.group, 'The API group.')),
  wide(text('Kind', ({ spec }) => spec.names.kind, 'The kind of its objects.')),
  wide(text('ShortNames', ({ spec }) => spec.names.shortNames?.join(), 'Other names of the resource.')),
  wide({ name: 'Established', type: 'boolean', description: 'Whether it is served.', cell: isEstablished }),
];
