import type { JsonObject } from '../../machinery/json/value.ts';
import type { Catalog } from '../../releases/catalog.ts';

export type Dialect = 'v2' | 'v3';

/** The named schemas of one document. Referring to one is what puts it there. */
export class Definitions {
  private readonly makers = new Map<string, () => JsonObject>();

  constructor(
    readonly catalog: Catalog,
    readonly dialect: Dialect,
    /** Whether the document is of custom resources alone. */
    readonly custom: boolean,
  ) {}

  refer(name: string, make: () => JsonObject): JsonObject {
    if (!this.makers.has(name)) this.makers.set(name, make);
    return { $ref: `#/${this.dialect === 'v2' ? 'definitions' : 'components/schemas'}/${name}` };
  }

  /** Adds keywords to a schema. In v3, whatever stands beside a `$ref` is ignored, so the reference moves aside. */
  annotate(schema: JsonObject, keywords: JsonObject): JsonObject {
    const hidden = this.dialect === 'v3' && schema.$ref && Object.values(keywords).some((value) => value !== undefined);
    return hidden ? { ...keywords, allOf: [schema] } : { ...keywords, ...schema };
  }

  /** Makes each in turn, those that the earlier ones refer to included. */
  *entries(): Generator<[name: string, schema: JsonObject]> {
    for (const [name, make] of this.makers) yield [name, make()];
  }
}
