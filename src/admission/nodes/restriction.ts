import type { AdmissionRequest } from '../../contracts/admission.ts';
import type { Environment } from '../../contracts/environment.ts';
import { notFound } from '../../machinery/errors/status-error.ts';
import type { Eventually, KubeObject } from '../../machinery/object.ts';

/** Why `node` may not make a request, if it may not. */
export type Restriction<T extends KubeObject> = (
  request: AdmissionRequest<T>,
  node: string,
  env: Environment,
) => Eventually<string | undefined>;

/** Throws a 404, which names the resource in the singular as kube-apiserver's caches do. */
export function find<T extends KubeObject>(
  { views }: Environment,
  kind: 'pod' | 'node',
  name: string,
  namespace = '',
): T {
  const object = views.of<T>('v1', `${kind}s`).get(name, namespace);
  if (!object) throw notFound({ group: '', name: kind }, name);
  return object;
}
