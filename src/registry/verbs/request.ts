import type { CreateOptions, DeleteOptions } from '#catalog/types/meta.v1.ts';
import type { Admission, AdmissionRequest, Operation } from '../../contracts/admission.ts';
import type { Context } from '../../contracts/context.ts';
import type { Environment } from '../../contracts/environment.ts';
import type { Timeline } from '../../contracts/timeline.ts';
import type { User } from '../../contracts/user.ts';
import type { KubeObject } from '../../machinery/object.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import type { Entry } from '../../storage/entry.ts';
import type { Store } from '../../storage/store.ts';
import type { Write } from '../definition.ts';
import type { Target } from '../target.ts';
import { StoreTransaction } from '../transaction.ts';
import { Stepper } from './stepper.ts';

/** What the verbs work with. */
export interface Registry {
  readonly store: Store;
  readonly env: Environment;
  readonly admission: Admission;
}

export interface WriteRequest {
  readonly target: Target;
  readonly namespace: string;
  /** Empty for a create. */
  readonly name: string;
  readonly user: User;
  readonly dryRun: boolean;
  readonly fieldManager: string;
  readonly options: CreateOptions | DeleteOptions;
  readonly context: Context;
  /** Of its body. */
  readonly isLarge?: boolean;
  readonly isPatch?: boolean;
  readonly timeline?: Timeline;
  warn(message: string): void;
  readonly annotate?: AdmissionRequest['annotate'];
}

export interface WriteResult {
  /** In the stored version. */
  readonly object: KubeObject;
  /** What the store holds for `object`, unless it holds nothing: after a dry run, or a removal. */
  readonly entry?: Entry;
  readonly created?: boolean;
}

/** Gives a new, defaulted copy of a body. */
export type Decode = (stepper: Stepper) => Steps<KubeObject>;

/** A create never reads what is stored, and an update fails if nothing is. */
export type WriteMode = 'create' | 'update' | 'createOrUpdate';

/** What an update or a delete has read. */
export interface Replaced {
  readonly entry: Entry;
  readonly object: KubeObject;
}

/** One try at a write. It is what hooks see as the Write. */
export class Attempt implements Write {
  readonly env: Environment;
  readonly user: User;
  readonly apiVersion: string;
  readonly namespace: string;
  name: string;
  readonly urlName: string;
  readonly dryRun: boolean;
  readonly context: Context;
  readonly transaction: StoreTransaction;
  readonly stepper: Stepper;
  readonly warn: (message: string) => void;

  constructor(
    readonly registry: Registry,
    readonly request: WriteRequest,
    readonly mode: WriteMode = 'update',
  ) {
    this.env = registry.env;
    this.user = request.user;
    this.apiVersion = request.target.resource.info.apiVersion;
    this.namespace = request.namespace;
    this.name = this.urlName = request.name;
    this.dryRun = request.dryRun;
    this.context = request.context;
    this.transaction = new StoreTransaction(registry.store, request.context);
    this.stepper = new Stepper(request.context, request.isLarge);
    this.warn = request.warn;
  }

  get verb(): Write['verb'] {
    return this.request.isPatch ? 'patch' : 'update';
  }

  annotate(key: string, value: string): void {
    this.request.annotate?.(key, value);
  }

  forAdmission(
    operation: Operation,
    object: KubeObject | undefined,
    old: KubeObject | undefined,
    name = this.name,
  ): AdmissionRequest {
    const { namespace, user, dryRun, transaction, warn } = this;
    const { target, options, annotate, context, timeline } = this.request;
    const { resource, subresource, apiVersion, kind } = target;
    return {
      operation,
      resource: resource.info,
      subresource,
      apiVersion,
      kind,
      namespace,
      name,
      object,
      old,
      user,
      dryRun,
      options,
      transaction,
      warn,
      annotate,
      context,
      isLarge: this.stepper.isLarge,
      timeline,
    };
  }
}
