import type { StatusCause } from '#catalog/types/meta.v1.ts';
import type { AdmissionRequest, Operation } from '../contracts/admission.ts';
import type { Environment } from '../contracts/environment.ts';
import { forbidden, type StatusError } from '../machinery/errors/status-error.ts';
import type { Json } from '../machinery/json/value.ts';
import type { Eventually, KubeObject } from '../machinery/object.ts';
import type { Identities } from '../webhooks/identity.ts';

/** A plugin's part in one stage of admission. */
export interface Step {
  /** Such as `pods`, `pods/binding` or `ingresses.networking.k8s.io`. Absent: everything. */
  readonly resources?: readonly string[];
  readonly operations?: readonly Operation[];
  /** Whether it has nothing to do for any request at present. */
  isIdle?(): boolean;
  run(request: AdmissionRequest): Eventually<void>;
}

export interface Plugin {
  readonly name: string;
  /** Called once, when the server starts, if the plugin is enabled. */
  steps(env: Environment): { mutate?: readonly Step[]; validate?: readonly Step[] };
  /** The same plugin with its settings from the AdmissionConfiguration. Throws an error that names the bad field. */
  configured?(settings: Json, warn?: (problem: string) => void): Plugin;
  /** For a plugin that calls webhooks: the same plugin, proving itself to them. */
  withIdentities?(identities: Identities): Plugin;
}

/** A request that has an object: any but a delete. */
export type RequestFor<T extends KubeObject> = AdmissionRequest<T> & { object: T };

/** A step for resources whose objects are of the kind `T`. */
export const on = <T extends KubeObject>(
  operations: readonly Operation[],
  resources: readonly string[],
  run: (request: RequestFor<T>) => Eventually<void>,
): Step => ({ operations, resources, run: run as unknown as Step['run'] });

/** The 403 with which a plugin refuses. */
export function refusal(
  { resource, name, object }: AdmissionRequest,
  why: string,
  causes?: StatusCause[],
): StatusError {
  const { name: ownName, generateName } = object?.metadata ?? {};
  return forbidden(resource, name || ownName || generateName || 'Unknown', why, causes);
}
