import type { DeleteOptions } from '#catalog/types/meta.v1.ts';
import type { Context } from '../../contracts/context.ts';
import { serverUser, type User } from '../../contracts/user.ts';
import { conflict, hasReason, noSuchResource, unavailable } from '../../machinery/errors/status-error.ts';
import { isObject } from '../../machinery/json/value.ts';
import { asJson, type KubeObject } from '../../machinery/object.ts';
import { DEFAULT_TIMEOUT_MS } from '../../registry/own-context.ts';
import type { ResourceTable } from '../../registry/resource-table.ts';
import { findTarget } from '../../registry/target.ts';
import { act, create } from '../../registry/verbs/create.ts';
import { deleteOne } from '../../registry/verbs/delete.ts';
import { trackFields } from '../../registry/verbs/incoming.ts';
import type { Decode, Registry, WriteRequest } from '../../registry/verbs/request.ts';
import { write } from '../../registry/verbs/write.ts';
import { paceOf } from '../../turns/pace.ts';
import type { Kind } from '../kinds.ts';
import { nameOf } from '../objects.ts';
import type { Gate } from './gate.ts';

const pace = paceOf('simulation');

/** Whether two statuses say the same. What Go leaves out as empty equals what is absent. */
export function saysTheSame(a: unknown, b: unknown): boolean {
  if (a === b || (!a && !b)) return true;
  if (Array.isArray(a) || Array.isArray(b)) {
    const [left, right] = [(a ?? []) as unknown[], (b ?? []) as unknown[]];
    return left.length === right.length && left.every((item, index) => saysTheSame(item, right[index]));
  }
  const [left, right] = [a ?? {}, b ?? {}];
  if (!isObject(left) || !isObject(right)) return false;
  for (const key in left) if (!saysTheSame(left[key], right[key])) return false;
  for (const key in right) if (!(key in left) && !saysTheSame(undefined, right[key])) return false;
  return true;
}

export interface WriterParts {
  readonly registry: Registry;
  readonly resources: ResourceTable;
  readonly gate: Gate;
}

/** One controller's writes. They go through admission and validation as a client's do, under its own name. */
export class Writer {
  private readonly user: User;

  constructor(
    private readonly parts: WriterParts,
    userName: string,
    private readonly fieldManager: string,
  ) {
    this.user = { ...serverUser, name: userName };
  }

  async create<T extends KubeObject>(kind: Kind<T>, object: Partial<T> & KubeObject): Promise<T> {
    const request = this.request(kind, '', object.metadata.namespace);
    return (await create(this.parts.registry, request, this.decoder(request, object))).object as T;
  }

  /** A POST to a subresource. */
  async post(kind: Kind, subresource: string, body: KubeObject): Promise<void> {
    const request = this.request(kind, nameOf(body), body.metadata.namespace, subresource);
    await act(this.parts.registry, request, this.decoder(request, body));
  }

  /** `next` was made from a stored object. Throws a Conflict if that has changed since. */
  update<T extends KubeObject>(kind: Kind<T>, next: T, subresource = ''): Promise<T> {
    return this.edit(
      kind,
      next,
      (live) => ({ ...next, metadata: { ...next.metadata, managedFields: live.metadata.managedFields } }),
      subresource,
    );
  }

  /** Writes nothing if the status is already so. */
  async setStatus<T extends KubeObject & { status: object }>(
    kind: Kind<T>,
    object: T,
    status: T['status'],
  ): Promise<T> {
    return saysTheSame(object.status, status) ? object : this.update(kind, { ...object, status }, 'status');
  }

  /** `change` gets the object as it is by then, which it must leave as it is. Throws a Conflict if it is another one. */
  async edit<T extends KubeObject>(
    kind: Kind<T>,
    { metadata }: T,
    change: (live: T) => T,
    subresource = '',
  ): Promise<T> {
    const request = this.request(kind, metadata.name ?? '', metadata.namespace, subresource);
    const { registry } = this.parts;
    const { target, name } = request;
    const { object } = await write(registry, request, {
      mode: 'update',
      *next(live, stepper) {
        if (live?.metadata.uid !== metadata.uid) throw conflict(target.resource.info, name, 'the object was replaced');
        const changed = yield* target.decodeInSteps(
          asJson(change(live as T)),
          registry.env.features,
          stepper.splitter(),
        );
        yield* trackFields(changed, live, request, stepper);
        return changed;
      },
    });
    return object as T;
  }

  /** One that has gone, or has been replaced, is left so. */
  async delete(kind: Kind, { metadata }: KubeObject, options: DeleteOptions = {}): Promise<void> {
    const request = this.request(kind, metadata.name ?? '', metadata.namespace);
    try {
      await deleteOne(this.parts.registry, {
        ...request,
        options: { preconditions: { uid: metadata.uid }, ...options },
      });
    } catch (error) {
      if (!hasReason(error, 'NotFound') && !hasReason(error, 'Conflict')) throw error;
    }
  }

  private decoder({ target }: WriteRequest, object: KubeObject): Decode {
    return (stepper) => target.decodeInSteps(asJson(object), this.parts.registry.env.features, stepper.splitter());
  }

  private request({ apiVersion, resource }: Kind, name: string, namespace = '', subresource = ''): WriteRequest {
    const target = findTarget(this.parts.resources.findInAnyForm(apiVersion, resource), subresource);
    if (!target) throw noSuchResource();
    const { user, fieldManager } = this;
    const context = contextOf(this.parts.gate);
    return { target, name, namespace, user, dryRun: false, fieldManager, options: {}, context, warn() {} };
  }
}

export function contextOf({ signal }: Gate): Context {
  const deadline = performance.now() + DEFAULT_TIMEOUT_MS;
  return {
    deadline,
    signal,
    pace,
    throwIfCancelled() {
      if (signal.aborted || performance.now() > deadline) throw unavailable('the write was cancelled');
    },
  };
}

const LARGEST_BATCH = 32;

/** In batches that grow from one, so that what would refuse them all is asked once. Throws the first failure. */
export async function inBatches<T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<void> {
  for (let done = 0, size = 1; done < items.length; done += size, size = Math.min(size * 2, LARGEST_BATCH)) {
    const results = await Promise.allSettled(items.slice(done, done + size).map(work));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }
}
