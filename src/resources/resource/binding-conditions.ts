// The conditions of a device for which a scheduler waits before it binds a pod.

import type { Device } from '#catalog/types/resource.v1.ts';
import { hadEmptyList } from '../../machinery/codec/empty-lists.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { qualifiedName } from '../../machinery/validation/formats.ts';
import type { Catalog } from '../../releases/catalog.ts';
import type { Features } from '../../releases/features.ts';
import { checkList } from './formats.ts';

type Holder = Pick<Device, 'bindingConditions' | 'bindingFailureConditions'>;

/** Drivers report the conditions in the status of a claim's devices. */
export const hasBindingConditions = (features: Features): boolean =>
  features.has('DRADeviceBindingConditions') && features.has('DRAResourceClaimDeviceStatus');

export function checkBindingConditions(holder: Holder, check: Check, catalog: Catalog): void {
  const { bindingConditions, bindingFailureConditions } = holder;
  const none = (field: keyof Holder): [] | null => (hadEmptyList(holder, field) ? [] : null);
  const [atAwaited, atFailures] = [check.at('bindingConditions'), check.at('bindingFailureConditions')];
  const [awaited, failures] = [new Set<string>(), new Set<string>()];
  checkList(bindingConditions, atAwaited, 4, catalog, (type, at) => {
    at.matches(type, qualifiedName);
    at.unique(type, awaited);
  });
  checkList(bindingFailureConditions, atFailures, 4, catalog, (type, at) => {
    at.matches(type, qualifiedName);
    at.unique(type, failures);
    at.holds(!awaited.has(type), type, 'bindingFailureConditions must not overlap with bindingConditions');
  });
  if (bindingFailureConditions && !bindingConditions)
    atAwaited.invalid(none('bindingConditions'), 'bindingConditions are required to use bindingFailureConditions');
  if (bindingConditions && !bindingFailureConditions)
    atFailures.invalid(
      none('bindingFailureConditions'),
      'bindingFailureConditions are required to use bindingConditions',
    );
}
