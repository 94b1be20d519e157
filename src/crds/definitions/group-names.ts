import type { CustomResourceDefinitionNames as Names } from '#catalog/types/apiextensions.v1.ts';

class Counts extends Map<string | undefined, number> {
  change(names: readonly (string | undefined)[], by: number): void {
    for (const name of names) {
      const count = (this.get(name) ?? 0) + by;
      if (count > 0) this.set(name, count);
      else this.delete(name);
    }
  }
}

/** The names that the definitions of one group hold. */
export class GroupNames {
  readonly resources = new Counts();
  readonly kinds = new Counts();

  get isEmpty(): boolean {
    return this.resources.size === 0;
  }

  /** `by` is 1 when a definition takes them, and -1 when it gives them up. */
  change({ plural, singular, shortNames = [], kind, listKind }: Names, by: number): void {
    this.resources.change([plural, singular, ...shortNames], by);
    this.kinds.change([kind, listKind], by);
  }
}
