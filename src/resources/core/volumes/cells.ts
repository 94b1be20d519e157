import type { Column } from '../../../registry/definition.ts';

const ABBREVIATIONS = [
  ['ReadWriteOnce', 'RWO'],
  ['ReadOnlyMany', 'ROX'],
  ['ReadWriteMany', 'RWX'],
  ['ReadWriteOncePod', 'RWOP'],
] as const;

export const describeAccessModes = (modes: readonly string[] = []): string =>
  ABBREVIATIONS.flatMap(([mode, short]) => (modes.includes(mode) ? short : [])).join(',');

export const flagColumn = <T>(name: string, cell: (object: T) => boolean | undefined): Column<T> => ({
  name,
  type: 'boolean',
  description: '',
  cell: (object) => cell(object) ?? false,
});
