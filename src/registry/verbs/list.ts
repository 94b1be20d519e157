import type { ListMeta, Status } from '#catalog/types/meta.v1.ts';
import type { Context } from '../../contracts/context.ts';
import { badRequest, expired, StatusError, unclassified } from '../../machinery/errors/status-error.ts';
import { compareText } from '../../machinery/text-order.ts';
import { Entry } from '../../storage/entry.ts';
import { Compacted } from '../../storage/history.ts';
import { decodeContinue, encodeContinue } from '../continue-token.ts';
import { keyOf, rangeOf } from '../repository.ts';
import type { Resource } from '../resource.ts';
import { parseRevision, reachRevision } from '../revisions.ts';
import type { Selection } from '../selection.ts';
import { Picker } from './picker.ts';
import type { Registry } from './request.ts';

export interface ListQuery {
  readonly selection: Selection;
  readonly resourceVersion?: string;
  readonly resourceVersionMatch?: string;
  /** 0 for none. */
  readonly limit?: number;
  readonly continue?: string;
}

export interface Page {
  readonly entries: readonly Entry[];
  readonly metadata: ListMeta;
}

/** Offers a way to go on at the current revision. */
class ExpiredContinue extends StatusError {
  constructor(private readonly start: string) {
    super(
      410,
      'Expired',
      'The provided continue parameter is too old to display a consistent list result. You can start a new list without the continue parameter, or use the continue token in this response to retrieve the remainder of the results. Continuing with the provided token results in an inconsistent list - objects that were created, modified, or deleted between the time the first chunk was returned and now may show up in the list.',
    );
  }

  override toStatus(): Status {
    return { ...super.toStatus(), metadata: { continue: encodeContinue({ revision: -1, start: this.start }) } };
  }
}

/** The objects of a resource that stores none. */
export function computedEntries({ env }: Registry, { definition, repository }: Resource): Entry[] {
  return (definition.compute?.(env) ?? []).map(
    (object) =>
      new Entry(keyOf(object.metadata.name ?? '', object.metadata.namespace), 0, repository.toJson(object), 0),
  );
}

export async function list(registry: Registry, resource: Resource, query: ListQuery, context: Context): Promise<Page> {
  const { selection, resourceVersion = '', resourceVersionMatch = '' } = query;
  if (resource.definition.compute)
    return { entries: computedEntries(registry, resource).filter((entry) => selection.matches(entry)), metadata: {} };

  const { collection } = resource.repository;
  const { store } = collection;
  const position = query.continue ? decodeContinue(query.continue) : undefined;
  const asked = parseRevision(resourceVersion, (why) =>
    registry.env.features.has('ListVersionBadRequest')
      ? badRequest(`invalid resource version: ${why}`)
      : unclassified(why),
  );
  if (position && asked > 0) throw badRequest('specifying resource version is not allowed when using continue');
  // A client that takes any version gets everything at once, as from kube-apiserver's cache.
  const limit = resourceVersion === '0' && !position ? 0 : Math.max(query.limit ?? 0, 0);
  const isExact = resourceVersionMatch === 'Exact' || (resourceVersionMatch === '' && limit > 0);
  const wanted = position?.revision ?? asked;
  if (wanted > store.revision) await reachRevision(store, wanted);
  await resource.index.prepare(selection);
  const revision = wanted > 0 && (position || isExact) ? wanted : store.revision;
  const prefix = rangeOf(selection.namespace).from;
  const resumed = position && prefix + position.start;
  const isResumed = resumed && compareText(resumed, selection.range.from) > 0;
  const range = isResumed ? { ...selection.range, from: resumed } : selection.range;

  const picker = new Picker(resource, selection, limit, context);
  try {
    await (revision >= collection.window.floor
      ? picker.fromMemory(range, revision)
      : picker.fromHistory(range, revision));
  } catch (error) {
    if (!(error instanceof Compacted)) throw error;
    throw position
      ? new ExpiredContinue(position.start)
      : expired('The resourceVersion for the provided list is too old.');
  }

  const { entries, hasMore, total } = picker;
  const metadata: ListMeta = { resourceVersion: String(revision) };
  if (hasMore) {
    metadata.continue = encodeContinue({ revision, start: `${entries.at(-1)?.key.slice(prefix.length)}\0` });
    if (!selection.hasSelectors && registry.env.features.has('RemainingItemCount'))
      metadata.remainingItemCount = total - limit;
  }
  return { entries, metadata };
}
