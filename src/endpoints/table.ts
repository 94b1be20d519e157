import type { ListMeta } from '#catalog/types/meta.v1.ts';
import { encodeJson, encodeJsonInSteps } from '../machinery/codec/encode-json.ts';
import { badRequest } from '../machinery/errors/status-error.ts';
import { stringify, stringifyText } from '../machinery/json/stringify.ts';
import type { Json } from '../machinery/json/value.ts';
import { asJson, type KubeObject } from '../machinery/object.ts';
import type { Schema } from '../machinery/schema/schema.ts';
import type { Steps } from '../machinery/steps/steps.ts';
import { Check } from '../machinery/validation/check.ts';
import { createdAtColumn, nameColumn } from '../registry/columns.ts';
import type { Column, Definition } from '../registry/definition.ts';
import type { Target } from '../registry/target.ts';
import type { Catalog } from '../releases/catalog.ts';

/** The annotation of the bookmark that follows a watch's initial events. */
export const INITIAL_EVENTS_END = 'k8s.io/initial-events-end';

export function includeProblem(include: string): Error | undefined {
  if (['', 'Metadata', 'Object', 'None'].includes(include)) return undefined;
  const check = Check.root();
  check.at('includeObject').invalid(include, "must be 'Metadata', 'Object', 'None', or empty");
  return badRequest(`Unable to convert to Table as requested: ${check.summary()}`);
}

/** Writes objects as the rows of a Table, in JSON. */
export class TableWriter {
  private readonly columns: readonly Column<KubeObject>[];
  private readonly definition: Definition<KubeObject>;

  constructor(
    private readonly catalog: Catalog,
    private readonly target: Target,
    private readonly apiVersion: string,
    private readonly include: string,
  ) {
    this.definition = target.resource.definition;
    this.columns = target.form?.columns ?? this.definition.columns ?? [nameColumn, createdAtColumn];
  }

  /** Writers of one resource that have the same one write the same. */
  get form(): string {
    return `Table ${this.apiVersion} ${this.include}`;
  }

  /** Everything before the first row. A watch gives the columns only once. */
  start(metadata: ListMeta, withColumns = true): string {
    const columns = this.columns.map(({ name, type, format = '', description, priority = 0 }) => ({
      name,
      type,
      format,
      description,
      priority,
    }));
    const definitions = withColumns ? JSON.stringify(columns) : 'null';
    const listMeta = encodeJson(this.catalog.struct('meta.v1.ListMeta'), asJson(metadata));
    return `{"kind":"Table","apiVersion":${stringifyText(this.apiVersion)},"metadata":${listMeta},"columnDefinitions":${definitions},"rows":[`;
  }

  row(stored: KubeObject): string {
    return `${this.cellsOf(stored)}"object":${encodeJson(...this.objectOf(stored))}}`;
  }

  *rowInSteps(stored: KubeObject): Steps<string> {
    const cells = this.cellsOf(stored);
    yield;
    return `${cells}"object":${yield* encodeJsonInSteps(...this.objectOf(stored))}}`;
  }

  /** A row up to its object. */
  private cellsOf(stored: KubeObject): string {
    const cells = stringify(this.columns.map((column) => column.cell(stored)));
    const conditions = this.definition.rowConditions?.(stored);
    const listed = conditions
      ? `"conditions":${encodeJson(this.catalog.type('[]meta.v1.TableRowCondition'), conditions)},`
      : '';
    return `{"cells":${cells},${listed}`;
  }

  single(stored: KubeObject, withColumns = true): string {
    return `${this.start({ resourceVersion: stored.metadata.resourceVersion }, withColumns)}${this.row(stored)}]}`;
  }

  *singleInSteps(stored: KubeObject): Steps<string> {
    return `${this.start({ resourceVersion: stored.metadata.resourceVersion })}${yield* this.rowInSteps(stored)}]}`;
  }

  private objectOf(stored: KubeObject): [Schema | undefined, Json] {
    if (this.include === 'None' && !stored.metadata.annotations?.[INITIAL_EVENTS_END]) return [undefined, null];
    if (this.include === 'Object') return [this.target.schema, asJson(this.target.show(stored))];
    const partial = { kind: 'PartialObjectMetadata', apiVersion: this.apiVersion, metadata: this.metadataOf(stored) };
    return [this.catalog.struct('meta.v1.PartialObjectMetadata'), asJson(partial)];
  }

  /** Without the annotations in which a version carries what it has no field for. */
  private metadataOf(stored: KubeObject): KubeObject['metadata'] {
    const { target } = this;
    if (target.kind !== target.resource.info.kind) return target.show(stored).metadata;
    const { rowOmits } = this.definition;
    if (!rowOmits) return stored.metadata;
    const { [rowOmits]: _, ...annotations } = stored.metadata.annotations ?? {};
    return { ...stored.metadata, annotations };
  }
}
