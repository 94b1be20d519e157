import type { Scale } from '#catalog/types/autoscaling.v1.ts';
import { conflict } from '../machinery/errors/status-error.ts';
import { groupOf, type KubeObject } from '../machinery/object.ts';
import { parentEntries, type ReplicasPath, scaleEntries } from '../machinery/ownership/scale.ts';
import { Check } from '../machinery/validation/check.ts';
import { dnsSubdomain } from '../machinery/validation/formats.ts';
import { checkMetadata, nameLike } from '../machinery/validation/metadata.ts';
import { ageColumn, countColumn, nameColumn } from '../registry/columns.ts';
import type { Form, Purpose } from '../registry/definition.ts';

export interface Scalable<T> {
  replicas(object: T): { wanted: number | undefined; actual: number | undefined; selector: string | undefined };
  /** Returns a copy, and leaves `object` as it is. */
  withReplicas(object: T, replicas: number): T;
  /** By default `spec.replicas` in every version. */
  replicasPath?: ReplicasPath;
}

const SPEC_REPLICAS: ReplicasPath = () => ['spec', 'replicas'];

export function readScale<T extends KubeObject>(
  { replicas, replicasPath = SPEC_REPLICAS }: Scalable<T>,
  object: T,
  purpose: Purpose,
): Scale {
  const { name, namespace, uid, resourceVersion, creationTimestamp, managedFields } = object.metadata;
  const { wanted, actual = 0, selector } = replicas(object);
  return {
    metadata: {
      name,
      namespace,
      uid,
      resourceVersion,
      creationTimestamp,
      managedFields: purpose === 'write' ? scaleEntries(managedFields, replicasPath) : undefined,
    },
    spec: { replicas: wanted || undefined },
    status: { replicas: actual, selector: selector || undefined },
  };
}

/** A copy of `parent` as the Scale asks for it. */
export function writeScale<T extends KubeObject>(
  { withReplicas, replicasPath = SPEC_REPLICAS }: Scalable<T>,
  { metadata, spec }: Scale,
  parent: T,
): T {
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
}

/** The `scale` subresource of a built-in kind. */
export function scaleOf<T extends KubeObject>(scalable: Scalable<T>): { form: Form<T, KubeObject> } {
  const form: Form<T, Scale> = {
    read: (object, purpose) => readScale(scalable, object, purpose),
    write(scale, old, { features }) {
      const [{ metadata, spec }, parent] = [scale, old as T];
      const check = Check.root();
      checkMetadata(
        metadata,
        check.at('metadata'),
        parent.metadata.namespace !== undefined,
        nameLike(dnsSubdomain),
        features,
      );
      check.at('spec.replicas').nonNegative(spec.replicas);
      check.throwIfFailed('autoscaling', 'Scale', metadata.name ?? '');
      const { uid, name = '' } = parent.metadata;
      if (!metadata.uid || metadata.uid === uid) return writeScale(scalable, scale, parent);
      const resource = { group: groupOf(parent.apiVersion ?? ''), name: `${parent.kind?.toLowerCase()}s/scale` };
      throw conflict(
        resource,
        name,
        `Precondition failed: UID in precondition: ${metadata.uid}, UID in object meta: ${uid}`,
      );
    },
    columns: [
      { ...nameColumn, format: '' },
      countColumn('Desired', (object) => scalable.replicas(object).wanted),
      countColumn('Available', (object) => scalable.replicas(object).actual),
      ageColumn,
    ],
  };
  return { form: form as unknown as Form<T, KubeObject> };
}
