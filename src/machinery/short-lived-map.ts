const RENEWED_AFTER = 128;

/**
 * A Map for values that soon leave it, such as the requests under way.
 *
 * As entries come and go, V8 moves a Map to new tables, and each old table points to the next. Once one of them is in
 * the old generation, it keeps all later ones, and their values, until a full collection. A copy ends that chain.
 */
export class ShortLivedMap<Key, Value> {
  private map = new Map<Key, Value>();
  private additions = 0;

  get size(): number {
    return this.map.size;
  }

  get(key: Key): Value | undefined {
    return this.map.get(key);
  }

  has(key: Key): boolean {
    return this.map.has(key);
  }

  set(key: Key, value: Value): void {
    if (++this.additions > RENEWED_AFTER + this.map.size) [this.map, this.additions] = [new Map(this.map), 0];
    this.map.set(key, value);
  }

  delete(key: Key): boolean {
    return this.map.delete(key);
  }

  /** As they are now, oldest first. */
  values(): Value[] {
    return [...this.map.values()];
  }
}
