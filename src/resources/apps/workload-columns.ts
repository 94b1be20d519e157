import type { PodTemplateSpec } from '#catalog/types/core.v1.ts';
import type { LabelSelector } from '#catalog/types/meta.v1.ts';
import { formatSelector } from '../../machinery/selectors/labels.ts';
import { textColumn, wide } from '../../registry/columns.ts';
import type { Column } from '../../registry/definition.ts';
import { isUsable } from './workload.ts';

export function containerColumns<T>(templateOf: (object: T) => PodTemplateSpec | undefined): Column<T>[] {
  const listing = (field: 'name' | 'image') => (object: T) =>
    templateOf(object)
      ?.spec.containers?.map((container) => container[field])
      .join(',');
  return [wide(textColumn('Containers', listing('name'))), wide(textColumn('Images', listing('image')))];
}

export const selectorText = (selector: LabelSelector | null | undefined): string =>
  isUsable(selector) ? formatSelector(selector ?? {}) || '<none>' : '<error>';

export const selectorColumn = <T>(selectorOf: (object: T) => LabelSelector | null | undefined): Column<T> =>
  wide(textColumn('Selector', (object) => selectorText(selectorOf(object))));
