import type { DeleteOptions, ObjectMeta } from '#catalog/types/meta.v1.ts';
import type { JsonObject } from '../machinery/json/value.ts';
import type { KubeObject } from '../machinery/object.ts';
import type { Context } from './context.ts';
import type { Transaction } from './views.ts';

export interface Address {
  readonly name: string;
  readonly namespace?: string;
  readonly subresource?: string;
}

/** The verbs, in process, as the server's own user. A failure is a StatusError. */
export interface Client {
  /** `object` may lack whatever a client may leave out. */
  create<T extends KubeObject>(apiVersion: string, resource: string, object: Partial<T> & KubeObject): Promise<T>;
  update<T extends KubeObject>(apiVersion: string, resource: string, object: T, subresource?: string): Promise<T>;
  /** `change` alters a copy of the stored object, and is called again if that has changed. One that is gone is left so. */
  edit<T extends KubeObject>(
    apiVersion: string,
    resource: string,
    at: Address,
    change: (object: T) => void,
  ): Promise<void>;
  /** A forced server-side apply. */
  applyStatus(apiVersion: string, resource: string, of: ObjectMeta, status: JsonObject, manager: string): Promise<void>;
  delete(
    apiVersion: string,
    resource: string,
    name: string,
    namespace: string,
    options?: ClientDeleteOptions,
  ): Promise<void>;
  /** Runs `work` until its transaction commits, and resolves to what it returned. A dry run commits nothing. */
  transact<R>(work: (transaction: Transaction) => R, request?: { dryRun: boolean; context: Context }): Promise<R>;
}

export type ClientDeleteOptions = DeleteOptions & {
  /** For a request that admission has already seen in another form, such as an eviction. */
  admitted?: boolean;
};
