import type { Scale } from '#catalog/types/autoscaling.v1.ts';
import type { KubeObject } from '../machinery/object.ts';
import { parentEntries, type ReplicasPath, scaleEntries } from '../machinery/ownership/scale.ts';
import { Check } from '../machinery/validation/check.ts';
import { dnsSubdomain } from '../machinery/validation/formats.ts';
import { checkMetadata, nameLike } from '../machinery/validation/metadata.ts';
import { ageColumn, countColumn, nameColumn } from '../registry/columns.ts';
import type { Form } from '../registry/definition.ts';

export interface Scalable<T> {
  replicas(object: T): { wanted: number | undefined; actual: number | undefined; selector: string | undefined };
  /** Returns a copy, and leaves `object` as it is. */
  withReplicas(object: T, replicas: number): T;
  /** By default `spec.replicas` in every version. */
  replicasPath?: ReplicasPath;
}

/** The `scale` subresource. */
export function scaleOf<T extends KubeObject>({
  replicas,
  withReplicas,
  replicasPath = () => ['spec', 'replicas'],
}: Scalable<T>): { form: Form<T, KubeObject> } {
  const form: Form<T, Scale> = {
    read(object, forWrite) {
      const { name, namespace, uid, resourceVersion, creationTimestamp, managedFields } = object.metadata;
      const { wanted, actual = 0, selector } = replicas(object);
      return {
        metadata: {
          name,
          namespace,
          uid,
          resourceVersion,
          creationTimestamp,
          managedFields: forWrite ? scaleEntries(managedFields, replicasPath) : undefined,
        },
        spec: { replicas: wanted || undefined },
        status: { replicas: actual, selector: selector || undefined },
      };
    },
    write({ metadata, spec }, old) {
      const parent = old as T;
      const check = Check.root();
      checkMetadata(metadata, check.at('metadata'), parent.metadata.namespace !== undefined, nameLike(dnsSubdomain));
      check.at('spec.replicas').nonNegative(spec.replicas);
      check.throwIfFailed('autoscaling', 'Scale', metadata.name ?? '');
      const managedFields = parentEntries(
        parent.metadata.managedFields,
        metadata.managedFields,
        parent.apiVersion ?? '',
        replicasPath,
      );
      return {
        ...withReplicas(parent, spec.replicas ?? 0),
        metadata: { ...parent.metadata, resourceVersion: metadata.resourceVersion, managedFields },
      };
    },
    columns: [
      { ...nameColumn, format: '' },
      countColumn('Desired', (object) => replicas(object).wanted),
      countColumn('Available', (object) => replicas(object).actual),
      ageColumn,
    ],
  };
  return { form: form as unknown as Form<T, KubeObject> };
}
