import type { CreateOptions, DeleteOptions } from '#catalog/types/meta.v1.ts';
import type { Eventually, KubeObject } from '../machinery/object.ts';
import type { Context } from './context.ts';
import type { ResourceInfo } from './resources.ts';
import type { Timeline } from './timeline.ts';
import type { User } from './user.ts';
import type { Transaction } from './views.ts';

export type Operation = 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';

export interface AdmissionRequest<T extends KubeObject = KubeObject> {
  readonly operation: Operation;
  readonly resource: ResourceInfo;
  readonly subresource: string;
  /** Of `object`, which for a subresource such as `scale` is not the resource's own. */
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string;
  /** Empty while a name is still to be generated. */
  readonly name: string;
  /** Absent on delete. A mutating plugin changes it in place, or replaces it. */
  object: T | undefined;
  /** Never change it. */
  readonly old: T | undefined;
  readonly user: User;
  readonly dryRun: boolean;
  readonly options: CreateOptions | DeleteOptions;
  /** Commits with the write. Admission runs again if what it read there has changed. */
  readonly transaction: Transaction;
  /** A mutating plugin sets this to have all of them run once more, since they may have something to add to its change. */
  reinvoke?: boolean;
  warn(message: string): void;
  /** Adds to the request's audit event, if that has at least the `level`. Absent if it has none. */
  readonly annotate?: (key: string, value: string, level?: 'Request') => void;
  readonly context: Context;
  /** Others should get the thread between two passes over its objects. */
  readonly isLarge?: boolean;
  /** Absent for the server's own writes. */
  readonly timeline?: Timeline;
}

/** Refuses by throwing a StatusError. */
export interface Admission {
  mutate(request: AdmissionRequest): Eventually<void>;
  validate(request: AdmissionRequest): Eventually<void>;
}

/** Ends the name of every webhook configuration, policy and binding that is read from a file. */
export const STATIC_SUFFIX = '.static.k8s.io';
