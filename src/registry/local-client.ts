import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import type { Admission } from '../contracts/admission.ts';
import type { Address, Client, ClientDeleteOptions } from '../contracts/client.ts';
import type { Context } from '../contracts/context.ts';
import { serverUser } from '../contracts/user.ts';
import type { Transaction } from '../contracts/views.ts';
import { noSuchResource } from '../machinery/errors/status-error.ts';
import { deepCopy, type JsonObject } from '../machinery/json/value.ts';
import { asJson, type KubeObject } from '../machinery/object.ts';
import { now } from '../machinery/time.ts';
import { OwnContext } from './own-context.ts';
import type { ResourceTable } from './resource-table.ts';
import { findTarget } from './target.ts';
import { StoreTransaction, untilCommitted } from './transaction.ts';
import { create } from './verbs/create.ts';
import { deleteOne } from './verbs/delete.ts';
import { trackFields } from './verbs/incoming.ts';
import type { Registry, WriteRequest } from './verbs/request.ts';
import { replace } from './verbs/update.ts';
import { write } from './verbs/write.ts';

const admitAll: Admission = { mutate() {}, validate() {} };

export class LocalClient implements Client {
  constructor(
    private readonly resources: ResourceTable,
    private readonly registry: () => Registry,
  ) {}

  create<T extends KubeObject>(apiVersion: string, resource: string, object: Partial<T> & KubeObject): Promise<T> {
    return this.write(create, this.request(apiVersion, resource, '', '', object.metadata.namespace), object);
  }

  update<T extends KubeObject>(apiVersion: string, resource: string, object: T, subresource = ''): Promise<T> {
    const { name = '', namespace } = object.metadata;
    return this.write(replace, this.request(apiVersion, resource, subresource, name, namespace), object);
  }

  async edit<T extends KubeObject>(
    apiVersion: string,
    resource: string,
    at: Address,
    change: (object: T) => void,
  ): Promise<void> {
    const request = this.request(apiVersion, resource, at.subresource ?? '', at.name, at.namespace);
    const { target } = request;
    const registry = this.registry();
    try {
      await write(registry, request, {
        mode: 'update',
        *next(live, stepper) {
          const copy = deepCopy(live) as T;
          yield;
          change(copy);
          const changed = yield* target.decodeInSteps(asJson(copy), registry.env.features, stepper.splitter());
          yield* trackFields(changed, live, request, stepper);
          return changed;
        },
      });
    } catch (error) {
      if (target.resource.repository.has(at.name, at.namespace)) throw error;
    }
  }

  async applyStatus(
    apiVersion: string,
    resource: string,
    { name = '', namespace }: ObjectMeta,
    status: JsonObject,
    fieldManager: string,
  ): Promise<void> {
    const request = { ...this.request(apiVersion, resource, 'status', name, namespace), fieldManager };
    const { target } = request;
    const registry = this.registry();
    const applied = { apiVersion, kind: target.kind, metadata: { name }, status };
    await write(registry, request, {
      mode: 'update',
      *next(live, stepper) {
        const merged = yield* target.fieldManager.applyInSteps(
          live && asJson(live),
          applied,
          fieldManager,
          true,
          now(),
          stepper.splitter(),
        );
        return yield* target.decodeInSteps(merged, registry.env.features, stepper.splitter());
      },
    });
  }

  async delete(
    apiVersion: string,
    resource: string,
    name: string,
    namespace: string,
    { admitted, ...options }: ClientDeleteOptions = {},
  ): Promise<void> {
    const registry = admitted ? { ...this.registry(), admission: admitAll } : this.registry();
    await deleteOne(registry, {
      ...this.request(apiVersion, resource, '', name, namespace),
      options,
      dryRun: Boolean(options.dryRun?.length),
    });
  }

  async transact<R>(
    work: (transaction: Transaction) => R,
    request?: { dryRun: boolean; context: Context },
  ): Promise<R> {
    const { dryRun = false, context = new OwnContext() } = request ?? {};
    const { result } = await untilCommitted(context, async () => {
      const transaction = new StoreTransaction(this.registry().store, context);
      const result = work(transaction);
      return dryRun || (await transaction.commit()) ? { result } : undefined;
    });
    return result;
  }

  private async write<T extends KubeObject>(
    verb: typeof create,
    request: WriteRequest,
    object: KubeObject,
  ): Promise<T> {
    const { target } = request;
    const registry = this.registry();
    const result = await verb(registry, request, (stepper) =>
      target.decodeInSteps(asJson(object), registry.env.features, stepper.splitter()),
    );
    return target.show(result.object) as T;
  }

  private request(
    apiVersion: string,
    resource: string,
    subresource: string,
    name: string,
    namespace = '',
  ): WriteRequest {
    const target = findTarget(this.resources.findInAnyForm(apiVersion, resource), subresource);
    if (!target) throw noSuchResource();
    // Clients know the server's own writes by this name in managedFields.
    const fieldManager = 'kube-apiserver';
    return {
      target,
      name,
      namespace,
      user: serverUser,
      dryRun: false,
      fieldManager,
      options: {},
      context: new OwnContext(),
      warn() {},
    };
  }
}
