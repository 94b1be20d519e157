import type { KubeObject } from '../machinery/object.ts';

export const CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';

/** Of a volume or a claim. The annotation is older than the field, and overrides it. */
export const storageClassOf = ({
  metadata,
  spec,
}: KubeObject & { spec: { storageClassName?: string } }): string | undefined =>
  metadata.annotations?.[CLASS_ANNOTATION] ?? spec.storageClassName;

export const isDefaultStorageClass = ({ metadata: { annotations } }: KubeObject): boolean =>
  annotations?.['storageclass.kubernetes.io/is-default-class'] === 'true' ||
  annotations?.['storageclass.beta.kubernetes.io/is-default-class'] === 'true';
