import type { KubeObject } from '../machinery/object.ts';

/** The stored objects of one resource, as they are now. They are shared: never change one. */
export interface View<T extends KubeObject> {
  get(name: string, namespace?: string): T | undefined;
  has(name: string, namespace?: string): boolean;
  /** In order of namespace and name. */
  list(namespace?: string): T[];
  /** `namespace/name`, or the name alone, in order. */
  keys(): string[];
  /** Calls `listener` for each object that exists, and then with every change as it becomes visible. */
  follow(listener: (current: T | undefined, previous: T | undefined) => void): () => void;
  /** Calls `listener` with the key of each change from now on. It decodes nothing. */
  followKeys(listener: (key: string, exists: boolean) => void): () => void;
  /**
   * As `follow`, for a resource that may be large, for good, and without `managedFields`. Resolves once it has told of all
   * that exist.
   */
  followInSlices(listener: (current: T | undefined, previous: T | undefined) => void): Promise<void>;
}

export interface Views {
  /** Whether other servers may write too. */
  readonly isShared: boolean;
  /** Whether this server has the resource, which depends on its release and on `--runtime-config`. */
  has(apiVersion: string, resource: string): boolean;
  /** `apiVersion` is the one that the resource is stored in. */
  of<T extends KubeObject>(apiVersion: string, resource: string): View<T>;
  /** Where other servers write too, a promise that all they had written by now is seen, if etcd soon answers. */
  catchUp(): Promise<void> | undefined;
  /** A place for objects that no resource serves, such as allocation bitmaps. `collection` is its prefix in etcd. */
  hidden<T extends KubeObject>(collection: string, apiVersion: string, kind: string): View<T>;
}

export interface Placing {
  /** For an object that is not found by its name. */
  readonly key?: string;
  /** It is deleted this long after the write. */
  readonly ttlMs?: number;
}

/**
 * What a store that writes one key at a time asks of an amendment: what the write takes, then what it gives back, or
 * else, if the write has lost a race, to return what it took.
 */
export type AmendmentPart = 'take' | 'release' | 'return';

/** Gives the new object, or `'keep'` to leave it, or `'retry'` to have the work run again after all. */
export type Amendment<T> = (current: T | undefined, part?: AmendmentPart) => T | 'keep' | 'retry';

/**
 * Reads and writes that commit together or not at all. If anything that it read or wrote has
 * changed by then, the work that made it is run again. Its writes skip admission, validation and field tracking.
 */
export interface Transaction {
  read<T extends KubeObject>(view: View<T>, name: string, namespace?: string): T | undefined;
  /** If a write to the object is under way, the work that made this is run again once that has ended. */
  awaitWrite(view: View<KubeObject>, name: string, namespace?: string): void;
  /** Creates or replaces. A new object is given its uid and creation time. */
  put<T extends KubeObject>(view: View<T>, object: T, placing?: Placing): void;
  /**
   * For an object that many writes change at once, such as a quota. `change` is called at the commit, with the object as
   * it is then, so the work is not run again because that has changed. It may refuse the write by throwing.
   */
  amend<T extends KubeObject>(view: View<T>, name: string, namespace: string, change: Amendment<T>): void;
  delete(view: View<KubeObject>, name: string, namespace?: string): void;
}
