// The names and quantities of compute resources, wherever they appear.
import {
  isContainerResource,
  isExtendedResource,
  isIntegerResource,
  isNativeResource,
  isStandardResource,
} from '../../../../kind-helpers/pod-resource-names.ts';
import { hasFraction } from '../../../../kind-helpers/pod-resources.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { qualifiedName } from '../../../../machinery/validation/formats.ts';

export const checkResourceName = (name: string, check: Check): boolean =>
  check.matches(name, qualifiedName) &&
  check.holds(
    name.includes('/') || isStandardResource(name),
    name,
    'must be a standard resource type or fully qualified',
  );

export function checkContainerResourceName(name: string, check: Check): void {
  if (name === 'cpu' || name === 'memory') return;
  checkResourceName(name, check);
  if (!name.includes('/')) check.holds(isContainerResource(name), name, 'must be a standard resource for containers');
  else if (!isNativeResource(name))
    check.holds(isExtendedResource(name), name, "doesn't follow extended resource name standard");
}

/** Not negative, and whole if the resource is counted. */
export function checkResourceQuantity(name: string, quantity: string, check: Check): void {
  check.holds(!quantity.startsWith('-'), quantity, 'must be greater than or equal to 0');
  if (isIntegerResource(name)) check.holds(!hasFraction(quantity), quantity, 'must be an integer');
}
