import type { View } from '../contracts/views.ts';
import type { KubeObject } from '../machinery/object.ts';

/** Of the classes that are marked as the default, the newest, and of equally new ones the first by name. */
export function defaultClassName(
  classes: View<KubeObject>,
  isDefault: (each: KubeObject) => boolean,
): string | undefined {
  let newest: KubeObject['metadata'] | undefined;
  for (const { metadata } of classes.list().filter(isDefault)) {
    if (!newest || (metadata.creationTimestamp ?? '') > (newest.creationTimestamp ?? '')) newest = metadata;
  }
  return newest?.name;
}
