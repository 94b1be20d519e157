import type { Scale } from '#catalog/types/autoscaling.v1.ts';
import type { OwnerReference } from '#catalog/types/meta.v1.ts';
import type { Environment } from '../../contracts/environment.ts';
import { serviceAccountUserName } from '../../contracts/user.ts';
import type { View } from '../../contracts/views.ts';
import type { KubeObject } from '../../machinery/object.ts';
import type { Logger } from '../../observability/log.ts';
import type { ResourceTable } from '../../registry/resource-table.ts';
import { findTarget } from '../../registry/target.ts';
import type { Registry } from '../../registry/verbs/request.ts';
import { type Kind, NAMESPACE } from '../kinds.ts';
import { sumOf } from '../objects.ts';
import { Backoff } from './backoff.ts';
import { Events, type Recorder } from './events.ts';
import { Gate } from './gate.ts';
import { Loop } from './loop.ts';
import { Mirror } from './mirror.ts';
import { Writer } from './writer.ts';

export interface ClusterParts {
  readonly registry: Registry;
  readonly resources: ResourceTable;
  readonly context: { readonly log: Logger; readonly signal: AbortSignal };
}

/** How one controller writes objects and Events. */
export interface Actor {
  readonly writer: Writer;
  readonly events: Recorder;
}

/** What all the controllers of one simulation share. */
export class Cluster {
  readonly env: Environment;
  readonly log: Logger;
  readonly gate: Gate;
  readonly signal: AbortSignal;
  /** Its keys begin with the uid of a pod's owner. */
  readonly backoff = new Backoff();
  private readonly mirrors = new Map<Kind, unknown>();
  private readonly loops: Loop[] = [];
  private readonly events: Events;
  private readonly restoreListeners: (() => void)[] = [];

  constructor(private readonly parts: ClusterParts) {
    this.env = parts.registry.env;
    this.log = parts.context.log;
    this.signal = parts.context.signal;
    this.gate = new Gate(this.signal);
    const { env, gate } = this;
    this.events = new Events({
      env,
      gate,
      namespaces: this.mirror(NAMESPACE),
      loop: (what, sync) => this.loop(what, sync),
    });
  }

  mirror<T extends KubeObject>(kind: Kind<T>): Mirror<T> {
    if (!this.mirrors.has(kind))
      this.mirrors.set(kind, new Mirror(this.parts.resources.resource(kind.apiVersion, kind.resource).repository));
    return this.mirrors.get(kind) as Mirror<T>;
  }

  /** For a kind whose objects are large and seldom needed. */
  view<T extends KubeObject>({ apiVersion, resource }: Kind<T>): View<T> {
    return this.env.views.of<T>(apiVersion, resource);
  }

  /** An owner that has a scale subresource, be it built in or custom, and the replicas that it wants. */
  scaleOf(
    { apiVersion, kind, name, uid }: OwnerReference,
    namespace?: string,
  ): { owner: KubeObject; replicas: number } | undefined {
    const { resources } = this.parts;
    const served = resources.groupVersions().find((each) => each.apiVersion === apiVersion);
    const resource = resources.find(apiVersion, served?.resources.find((each) => each.kind === kind)?.name ?? '');
    const [scale, owner] = [findTarget(resource, 'scale'), resource?.repository.get(name, namespace)];
    if (!scale || owner?.metadata.uid !== uid) return undefined;
    return { owner, replicas: (scale.show(owner) as Scale).spec.replicas ?? 0 };
  }

  loop(what: string, sync: (key: string) => Promise<unknown>): Loop {
    const backlog = (): number => sumOf(this.loops, ({ waiting }) => waiting.size);
    const loop = new Loop(what, { log: this.log, signal: this.signal, gate: this.gate, backlog }, sync);
    this.loops.push(loop);
    return loop;
  }

  /** A loop that syncs each object of a kind whenever it has changed. */
  loopOver<T extends KubeObject>(kind: Kind<T>, sync: (object: T, key: string) => Promise<unknown>): Loop {
    const mirror = this.mirror(kind);
    const loop = this.loop(`sync a ${kind.kind}`, async (key) => {
      const object = mirror.get(key);
      if (object) await sync(object, key);
    });
    mirror.follow((_, __, key) => loop.add(key));
    return loop;
  }

  /** By default it has the names that the controller manager would give it. */
  actor(
    component: string,
    user = serviceAccountUserName('kube-system', component),
    fieldManager = 'kube-controller-manager',
  ): Actor {
    return {
      writer: new Writer({ ...this.parts, gate: this.gate }, user, fieldManager),
      events: this.events.recorderFor(component),
    };
  }

  /** Resolves when each loop has had nothing to do. */
  async settled(): Promise<void> {
    for (const loop of this.loops) await loop.settled();
  }

  /** For what a controller remembers beyond the stored objects. */
  onRestore(listener: () => void): void {
    this.restoreListeners.push(listener);
  }

  restore(commit: () => Promise<void>): Promise<void> {
    return this.gate.closeFor(async () => {
      await commit();
      this.events.forget();
      this.backoff.clear();
      for (const listener of this.restoreListeners) listener();
    });
  }
}
