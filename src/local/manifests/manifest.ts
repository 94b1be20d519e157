import type { JsonObject } from '../../machinery/json/value.ts';

/** One object from a file. */
export interface Manifest {
  /** For errors, such as `config/rbac.yaml, document 2`. */
  readonly origin: string;
  readonly apiVersion: string;
  readonly kind: string;
  /** Empty if it has a `generateName` instead. */
  readonly name: string;
  readonly namespace: string;
  readonly metadata: JsonObject;
  readonly object: JsonObject;
}
