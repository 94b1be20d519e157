import { skimOwnJson } from '../../machinery/json/skim.ts';
import { isSameList, type JsonObject } from '../../machinery/json/value.ts';
import { asObject, type KubeObject } from '../../machinery/object.ts';
import { keyOf, type Repository } from '../../registry/repository.ts';
import type { Entry } from '../../storage/entry.ts';

type Listener<T> = (current: T | undefined, previous: T | undefined, key: string) => void;

const NONE: readonly string[] = [];

/** Finds a mirror's objects by the terms that each has. */
export class Index<T extends KubeObject> {
  private readonly keysByTerm = new Map<string, Set<string>>();
  private readonly termsByKey = new Map<string, readonly string[]>();

  constructor(
    private readonly objects: ReadonlyMap<string, T>,
    private readonly termsOf: (object: T, index: Index<T>) => readonly string[],
  ) {}

  count(term: string): number {
    return this.keysByTerm.get(term)?.size ?? 0;
  }

  keys(term: string): Iterable<string> {
    return this.keysByTerm.get(term) ?? NONE;
  }

  get(term: string): T[] {
    const found: T[] = [];
    for (const key of this.keys(term)) found.push(this.objects.get(key) as T);
    return found;
  }

  update(key: string, object: T | undefined): void {
    const [before, after] = [this.termsByKey.get(key) ?? NONE, object ? this.termsOf(object, this) : NONE];
    if (isSameList(before, after)) return;
    for (const term of before) {
      const keys = this.keysByTerm.get(term);
      if (keys?.delete(key) && keys.size === 0) this.keysByTerm.delete(term);
    }
    for (const term of after) this.keysByTerm.set(term, (this.keysByTerm.get(term) ?? new Set()).add(key));
    if (after.length > 0) this.termsByKey.set(key, after);
    else this.termsByKey.delete(key);
  }
}

/**
 * The objects of one kind, decoded and without `managedFields`. It changes as the store does, so a controller that has
 * awaited its write sees it here. The objects are shared: never change one.
 */
export class Mirror<T extends KubeObject> {
  private readonly objects = new Map<string, T>();
  private readonly indexes = new Map<unknown, Index<T>>();
  private readonly listeners: Listener<T>[] = [];

  constructor(private readonly repository: Repository) {
    const { collection } = repository;
    collection.scan({ from: '' }, Infinity, (entry) => {
      this.update(entry.key, entry);
      return true;
    });
    collection.subscribe(({ key, current }) => this.update(key, current));
  }

  get size(): number {
    return this.objects.size;
  }

  /** Takes a name and its namespace, or a key. */
  get(name: string | undefined, namespace?: string): T | undefined {
    return this.objects.get(keyOf(name ?? '', namespace));
  }

  keys(): Iterable<string> {
    return this.objects.keys();
  }

  values(): Iterable<T> {
    return this.objects.values();
  }

  /** Made when it is first asked for, and then shared by all who give the same function. */
  index(termsOf: (object: T, index: Index<T>) => readonly string[]): Index<T> {
    let index = this.indexes.get(termsOf);
    if (!index) {
      index = new Index(this.objects, termsOf);
      for (const [key, object] of this.objects) index.update(key, object);
      this.indexes.set(termsOf, index);
    }
    return index;
  }

  /** Calls `listener` for each object that exists, and then with every change. */
  follow(listener: Listener<T>): void {
    for (const [key, object] of this.objects) listener(object, undefined, key);
    this.listeners.push(listener);
  }

  private update(key: string, entry: Entry | undefined): void {
    const previous = this.objects.get(key);
    const current = entry && asObject<T>(skimOwnJson(this.repository.json(entry)) as JsonObject);
    if (current) this.objects.set(key, current);
    else this.objects.delete(key);
    for (const index of this.indexes.values()) index.update(key, current);
    for (const listener of this.listeners) listener(current, previous, key);
  }
}
