// The taints of devices, and the tolerations by which claims get such devices all the same.

import type { DeviceTaint, DeviceToleration } from '#catalog/types/resource.v1.ts';
import { now } from '../../machinery/time.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { labelValue, qualifiedName } from '../../machinery/validation/formats.ts';
import type { Catalog } from '../../releases/catalog.ts';

const effectsOf = ({ features }: Catalog): string[] =>
  features.has('DeviceTaintEffectNone') ? ['NoExecute', 'NoSchedule', 'None'] : ['NoExecute', 'NoSchedule'];

export function defaultTaints(taints: DeviceTaint[] = []): void {
  for (const taint of taints) taint.timeAdded ??= now();
}

/** An effect that a later release stored may stay. */
export function checkTaint(
  { key, value, effect }: DeviceTaint,
  check: Check,
  catalog: Catalog,
  old?: DeviceTaint,
): void {
  check.at('key').matches(key, qualifiedName);
  check.at('value').matches(value, labelValue);
  if (effect !== old?.effect && check.at('effect').present(effect))
    check.at('effect').oneOf(effect, effectsOf(catalog));
}

export function checkTolerations(tolerations: DeviceToleration[] | undefined, check: Check, catalog: Catalog): void {
  check.each(tolerations, ({ key, operator, value, effect }, at) => {
    if (key) at.at('key').matches(key, qualifiedName);
    at.at('operator').oneOf(operator, ['Equal', 'Exists']);
    if (operator === 'Equal') at.at('value').matches(value, labelValue);
    if (operator === 'Exists') at.at('value').holds(!value, value, 'must be empty for operator `Exists`');
    if (effect) at.at('effect').oneOf(effect, effectsOf(catalog));
  });
}
