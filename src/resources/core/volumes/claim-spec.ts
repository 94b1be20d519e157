// A PersistentVolumeClaimSpec, which claims, ephemeral volumes and StatefulSets all hold.
import type { PersistentVolumeClaimSpec, TypedObjectReference } from '#catalog/types/core.v1.ts';
import { hasFraction, roundUpResources } from '../../../kind-helpers/pod-resources.ts';
import { quote } from '../../../machinery/errors/status-error.ts';
import { Quantity } from '../../../machinery/quantity.ts';
import type { Check } from '../../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../../machinery/validation/formats.ts';
import { checkLabelSelector, hasInvalidLabelValue } from '../../../machinery/validation/labels.ts';
import type { Features } from '../../../releases/features.ts';

type Spec = PersistentVolumeClaimSpec;

export const VOLUME_MODES = ['Block', 'Filesystem'];
const ACCESS_MODES = ['ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOnce', 'ReadWriteOncePod'];

export function defaultClaimSpec(spec: Spec): void {
  spec.volumeMode ??= 'Filesystem';
  roundUpResources(spec.resources.limits);
  roundUpResources(spec.resources.requests);
}

export function dropDisabledClaimFields(spec: Spec, old: Spec | undefined, features: Features): void {
  if (!features.has('VolumeAttributesClass') && old?.volumeAttributesClassName === undefined) {
    spec.volumeAttributesClassName = undefined;
  }
  const isOpen =
    features.has('AnyVolumeDataSource') &&
    (features.has('CrossNamespaceVolumeDataSource') || !spec.dataSourceRef?.namespace);
  if (!isOpen && !old?.dataSourceRef) {
    spec.dataSourceRef = undefined;
  }
}

export function checkAccessModes(
  modes: readonly string[],
  check: Check,
  features?: Features,
  old?: readonly string[],
): void {
  const takesAll = (features?.has('ReadWriteOncePod') ?? true) || old?.includes('ReadWriteOncePod');
  const supported = modes.filter((mode) => check.oneOf(mode, takesAll ? ACCESS_MODES : ACCESS_MODES.slice(0, -1)));
  if (supported.includes('ReadWriteOncePod') && supported.some((mode) => mode !== 'ReadWriteOncePod')) {
    check.forbidden('may not use ReadWriteOncePod with other access modes');
  }
}

export const checkPositiveQuantity = (quantity: string, check: Check): boolean =>
  check.holds(Quantity.parse(quantity).sign > 0, quantity, 'must be greater than zero');

function checkDataSource(source: TypedObjectReference | undefined, check: Check, anyGroup: boolean): void {
  if (!source) return;
  const { apiGroup, kind, name, namespace } = source;
  check.at('name').present(name);
  check.at('kind').present(kind);
  if (!apiGroup && kind !== 'PersistentVolumeClaim') {
    check.invalid(kind, "must be 'PersistentVolumeClaim' when referencing the default apiGroup");
  }
  if (apiGroup && !anyGroup) check.at('apiGroup').matches(apiGroup, dnsSubdomain);
  if (namespace) check.at('namespace').matches(namespace, dnsLabel);
}

/** With `old`, on an update, what it had from before a rule was made may stay. */
export function checkClaimSpec(spec: Spec, check: Check, features: Features, old?: Spec): void {
  const { accessModes = [], dataSource, dataSourceRef } = spec;
  check.at('accessModes').present(accessModes, 'at least 1 access mode is required');
  checkLabelSelector(spec.selector, check.at('selector'), { anyValue: hasInvalidLabelValue(old?.selector) });
  checkAccessModes(accessModes, check.at('accessModes'), features, old?.accessModes);

  const storage = spec.resources.requests?.storage;
  const atStorage = check.at('resources').item('storage');
  if (atStorage.present(storage)) checkPositiveQuantity(storage, atStorage);

  if (spec.storageClassName) check.at('storageClassName').matches(spec.storageClassName, dnsSubdomain);
  if (spec.volumeMode !== undefined) check.at('volumeMode').oneOf(spec.volumeMode, VOLUME_MODES);

  const anyGroup = (old?.dataSource?.apiGroup ?? old?.dataSourceRef?.apiGroup) != null;
  checkDataSource(dataSource, check.at('dataSource'), anyGroup);
  checkDataSource(dataSourceRef, check.at('dataSourceRef'), anyGroup);
  if (dataSource && dataSourceRef) {
    const agree = (['apiGroup', 'kind', 'name'] as const).every((field) => dataSource[field] === dataSourceRef[field]);
    // The value shown is a field path, which has no JSON of its own.
    if (dataSourceRef.namespace) check.invalid({}, 'may not be specified when dataSourceRef.namespace is specified');
    else check.holds(agree, {}, 'must match dataSourceRef');
  }

  if (spec.volumeAttributesClassName) {
    check.at('volumeAttributesClassName').matches(spec.volumeAttributesClassName, dnsSubdomain);
  }
}

/** `path` is that of the spec. */
export function claimSpecWarnings(path: string, { resources }: Spec): string[] {
  return (['requests', 'limits'] as const).flatMap((list) => {
    const storage = resources[list]?.storage;
    if (storage === undefined || !hasFraction(storage)) return [];
    return [
      `${path}.resources.${list}[storage]: fractional byte value ${quote(storage)} is invalid, must be an integer`,
    ];
  });
}
