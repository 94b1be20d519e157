import type { View } from '../../contracts/views.ts';
import type { KubeObject } from '../../machinery/object.ts';

/** Where webhooks, policies or bindings come from: the API, or files. */
export type Listed<T extends KubeObject> = Pick<View<T>, 'list'> & { follow(listener: () => void): unknown };

/** The webhooks, policies and bindings that are read from files. No request can change them. */
export class StaticObjects {
  /** By the name of the plugin. */
  readonly folders = new Map<string, string>();
  private readonly byResource = new Map<string, readonly KubeObject[]>();
  private readonly listeners: (() => void)[] = [];

  has(resource: string): boolean {
    return Boolean(this.byResource.get(resource)?.length);
  }

  of<T extends KubeObject>(resource: string): Listed<T> {
    return {
      list: () => [...(this.byResource.get(resource) ?? [])] as T[],
      follow: (listener) => this.listeners.push(listener),
    };
  }

  replace(resource: string, objects: readonly KubeObject[]): void {
    this.byResource.set(resource, objects);
    for (const listener of this.listeners) listener();
  }
}

/** A server's own is `env.once(staticObjects)`. */
export const staticObjects = (): StaticObjects => new StaticObjects();
