import type { ResourceInfo } from '../contracts/resources.ts';
import { badRequest, quote } from '../machinery/errors/status-error.ts';
import { getOwn } from '../machinery/json/value.ts';
import type { FieldRequirement } from '../machinery/selectors/fields.ts';
import { type LabelRequirement, satisfiesAll } from '../machinery/selectors/labels.ts';
import type { Entry } from '../storage/entry.ts';
import type { KeyRange } from '../storage/key-range.ts';
import { keyOf, type Repository, rangeOf, splitKey } from './repository.ts';

export const NAME = 'metadata.name';
const NAMESPACE = 'metadata.namespace';
export const LABEL_PREFIX = 'label:';

/** What `entry` has for a field such as `spec.nodeName`, or for a label written `label:app`. */
export function attributeOf(repository: Repository, entry: Entry, attribute: string): string | undefined {
  if (attribute === NAME) return splitKey(entry.key).name;
  if (attribute === NAMESPACE) return splitKey(entry.key).namespace;
  if (attribute.startsWith(LABEL_PREFIX))
    return getOwn(repository.labelsOf(entry), attribute.slice(LABEL_PREFIX.length));
  return repository.fieldOf(entry, attribute);
}

/** The part of a Resource that says what can be selected. */
interface Selectable {
  readonly info: ResourceInfo;
  readonly repository: Repository;
  readonly options: { readonly otherForm?: { readonly fieldNames?: Readonly<Record<string, string>> } };
}

/** The name under which the stored object has a field that a client names. Throws a 400 if there is none. */
function storedFieldName({ info, repository, options }: Selectable, field: string): string {
  const known = options.otherForm?.fieldNames;
  const hasOwnFields = repository.fieldNames.length > 0 || info.custom;
  if (field === NAME || (field === NAMESPACE && (info.namespaced || !hasOwnFields))) return field;
  const stored = known ? getOwn(known, field) : repository.fieldNames.find((name) => name === field);
  if (stored !== undefined) return stored;
  if (hasOwnFields) throw badRequest(`field label not supported: ${field}`);
  throw badRequest(`${quote(field)} is not a known field selector: only "${NAME}", "${NAMESPACE}"`);
}

interface Pin {
  readonly attribute: string;
  readonly value: string;
}

/** The objects that a list or a watch asks for. */
export class Selection {
  /** No selected key lies outside it. */
  readonly range: KeyRange;
  /** Whether anything but the URL's namespace narrows it. */
  readonly hasSelectors: boolean;
  readonly hasOneSelector: boolean;
  /** The one namespace of all that it selects, by the URL or by a field. Empty if there is none. */
  readonly within: string;
  private readonly repository: Repository;
  private readonly fields: readonly FieldRequirement[];
  private madeSignature: string | undefined = undefined;

  constructor(
    resource: Selectable,
    readonly namespace: string,
    private readonly labels: readonly LabelRequirement[] = [],
    fields: readonly FieldRequirement[] = [],
  ) {
    this.repository = resource.repository;
    this.fields = fields.map((each) => ({ ...each, field: storedFieldName(resource, each.field) }));
    this.hasSelectors = labels.length + fields.length > 0;
    this.hasOneSelector = labels.length + fields.length === 1;
    const name = this.required(NAME);
    const within = resource.info.namespaced ? namespace || this.required(NAMESPACE) : '';
    this.within = within ?? '';
    const key = name !== undefined && (within || !resource.info.namespaced) ? keyOf(name, within) : undefined;
    this.range = key === undefined ? rangeOf(within) : { from: key, to: `${key}\0` };
  }

  /** Whether it can be known only for entries that have been prefetched. */
  get mayWait(): boolean {
    return this.repository.readsMayWait && this.fields.some(({ field }) => field !== NAME && field !== NAMESPACE);
  }

  /** Whether it has so many requirements that trying it on an object is work to be paced. */
  get isLong(): boolean {
    return this.labels.length + this.fields.length > 16;
  }

  /** Whether an object's key is not enough to decide it. */
  get readsObjects(): boolean {
    return this.labels.length > 0 || this.fields.some(({ field }) => field !== NAME && field !== NAMESPACE);
  }

  /** Selections of one resource that have the same one select the same. */
  get signature(): string {
    this.madeSignature ??= JSON.stringify([
      this.range,
      this.fields,
      this.labels.map(({ key, operator, values }) => [key, operator, ...values]),
    ]);
    return this.madeSignature;
  }

  /** For an entry within `range`. */
  matchesSelectors(entry: Entry): boolean {
    if (this.labels.length > 0 && !satisfiesAll(this.labels, this.repository.labelsOf(entry))) return false;
    for (const { field, value, negated } of this.fields) {
      if ((attributeOf(this.repository, entry, field) === value) === negated) return false;
    }
    return true;
  }

  matches(entry: Entry): boolean {
    const { from, to } = this.range;
    return entry.key >= from && (to === undefined || entry.key < to) && this.matchesSelectors(entry);
  }

  /** The narrowest attribute that every selected object shares, besides its namespace, with its value. */
  get pin(): Pin | undefined {
    const name = this.required(NAME);
    if (name !== undefined) return { attribute: NAME, value: name };
    return this.valuePin;
  }

  /** The same among fields and labels that are no part of the key. */
  get valuePin(): Pin | undefined {
    const field = this.fields.find(({ negated, field }) => !negated && field !== NAMESPACE && field !== NAME);
    if (field) return { attribute: field.field, value: field.value };
    const label = this.labels.find(({ operator, values }) => operator === 'In' && values.size === 1);
    return label && { attribute: LABEL_PREFIX + label.key, value: [...label.values][0] as string };
  }

  private required(name: string): string | undefined {
    return this.fields.find(({ field, negated }) => field === name && !negated)?.value;
  }
}
