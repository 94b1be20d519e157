import type { KubeObject } from '../machinery/object.ts';

/** For a subresource through which the metadata cannot be changed. */
export function keepMetadata({ metadata }: KubeObject, old: KubeObject): void {
  const { labels, annotations, finalizers, ownerReferences, deletionTimestamp, selfLink } = old.metadata;
  Object.assign(metadata, { labels, annotations, finalizers, ownerReferences, deletionTimestamp, selfLink });
}
