import type { View } from '../contracts/views.ts';
import type { KubeObject } from '../machinery/object.ts';

/** Of the classes that one of `annotations` marks as the default, the newest, and of equally new ones the first. */
export function defaultClassName(classes: View<KubeObject>, annotations: readonly string[]): string | undefined {
  let newest: KubeObject['metadata'] | undefined;
  for (const { metadata } of classes.list()) {
    if (!annotations.some((key) => metadata.annotations?.[key] === 'true')) continue;
    if (!newest || (metadata.creationTimestamp ?? '') > (newest.creationTimestamp ?? '')) newest = metadata;
  }
  return newest?.name;
}
