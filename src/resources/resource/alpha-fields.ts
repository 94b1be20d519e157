// The fields of a slice whose gates are alpha in every release, and cannot be opened here.
// They stay only in a slice that has them already, from a kube-apiserver on the same etcd.

import type { Device, ResourceSliceSpec } from '#catalog/types/resource.v1.ts';

export const LISTS = ['ints', 'bools', 'strings', 'versions'] as const;

type Places = (spec: ResourceSliceSpec) => object[];

const attributesOf = ({ attributes }: Device) => Object.values(attributes ?? {});
const devices = (spec: ResourceSliceSpec): Device[] => spec.devices ?? [];

/** One row for each gate. */
const ALPHA_FIELDS: readonly (readonly [Places, readonly string[]])[] = [
  [(spec) => [spec], ['partitionTypeAttribute']],
  [(spec) => [spec], ['skipNodeOperations']],
  [devices, ['nodeAllocatableResources', 'nodeAllocatableResourceMappings']],
  [(spec) => devices(spec).flatMap(attributesOf), LISTS],
  [(spec) => devices(spec).flatMap(({ consumesCounters = [] }) => consumesCounters), ['compatibilityGroups']],
];

const hasAny = (place: object, fields: readonly string[]): boolean =>
  fields.some((field) => Reflect.get(place, field) != null);

export const hasLists = (device: Device): boolean => attributesOf(device).some((each) => hasAny(each, LISTS));

export function dropAlphaFields(spec: ResourceSliceSpec, old: ResourceSliceSpec | undefined): void {
  for (const [placesIn, fields] of ALPHA_FIELDS) {
    const using = placesIn(spec).filter((place) => hasAny(place, fields));
    if (using.length === 0 || (old && placesIn(old).some((place) => hasAny(place, fields)))) continue;
    for (const place of using) for (const field of fields) Reflect.deleteProperty(place, field);
  }
}
