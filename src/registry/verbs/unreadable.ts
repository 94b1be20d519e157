// Objects that cannot be decrypted or decoded: how a list names them, and how one is deleted.
import type { StatusCause } from '#catalog/types/meta.v1.ts';
import { accessTo } from '../../contracts/authorizer.ts';
import type { Context } from '../../contracts/context.ts';
import { conflict, forbidden, notFound, qualifiedName, StatusError } from '../../machinery/errors/status-error.ts';
import { Check } from '../../machinery/validation/check.ts';
import type { Entry } from '../../storage/entry.ts';
import { Unreadable } from '../../storage/transformer.ts';
import { keyOf, rangeOf } from '../repository.ts';
import type { Resource } from '../resource.ts';
import { StoreTransaction, untilCommitted } from '../transaction.ts';
import type { Registry, WriteRequest } from './request.ts';

export const UNSAFE_OPTION = 'ignoreStoreReadErrorWithClusterBreakingPotential';
const VERB = 'unsafe-delete-ignore-read-errors';
const MOST_NAMED = 100;

function problemOf(entry: Entry): Unreadable | undefined {
  try {
    return void entry.bytes;
  } catch (error) {
    if (error instanceof Unreadable) return error;
    throw error;
  }
}

/** For a list that has met `first`: names the others in its namespace too. */
export async function storeReadError(
  first: Unreadable,
  { info, repository }: Resource,
  namespace: string,
  { pace }: Context,
): Promise<StatusError> {
  const entries: Entry[] = [];
  repository.collection.scan(rangeOf(namespace), Infinity, (entry) => entries.push(entry) > 0);
  const problems = new Map([[first.path, first]]);
  for (const entry of entries) {
    if (problems.size === MOST_NAMED) break;
    await pace.pause();
    const problem = problemOf(entry);
    if (problem) problems.set(problem.path, problem);
  }
  const causes: StatusCause[] = [...problems.values()].map(({ path, asCorrupt }) => ({
    reason: 'UnexpectedServerResponse',
    message: asCorrupt,
    field: path,
  }));
  if (problems.size === MOST_NAMED)
    causes.push({ reason: 'FieldValueTooMany', message: 'too many errors, the list is truncated' });
  const more = problems.size > 1 ? ` (and ${problems.size - 1} more)` : '';
  const message = `failed to read one or more ${qualifiedName(info)} from the storage: ${first.asCorrupt}${more}`;
  return new StatusError(500, 'StoreReadError', message, { group: info.group, kind: info.name, name: 'list', causes });
}

function notCorrupt({ env }: Registry, { target, name }: WriteRequest, entry: Entry | undefined): StatusError {
  const { info, repository } = target.resource;
  if (!env.features.has('UnsafeDeleteDryRun')) {
    const check = Check.root();
    check
      .at(UNSAFE_OPTION)
      .invalid(true, 'is exclusively used to delete corrupt object(s), try again by removing this option');
    return check.toError(info.group, info.name, name);
  }
  if (!entry) return notFound(info, name);
  const why = 'unsafe deletion is not allowed because the object is decodable from storage';
  const key = `/registry/${repository.collection.name}/${entry.key}`;
  return conflict(
    info,
    name,
    `StorageError: invalid object, Code: 4, Key: ${key}, ResourceVersion: 0, AdditionalErrorMsg: ${why}`,
  );
}

/** Nothing is known of the object, so no finalizer holds it and admission is not asked. It takes a verb of its own. */
export async function deleteUnreadable(registry: Registry, request: WriteRequest): Promise<void> {
  const { target, namespace, name, user, context } = request;
  const { info, repository } = target.resource;
  request.annotate?.('apiserver.k8s.io/unsafe-delete-ignore-read-error', '');
  const access = accessTo({
    verb: VERB,
    group: info.group,
    version: info.version,
    resource: info.name,
    namespace,
    name,
  });
  const { verdict, reason, error } = await registry.env.authorizer.authorize(user, access, context);
  if (error) throw forbidden(info, name, `error while checking permission for "${VERB}", ${error}`);
  if (verdict !== 'allow') throw forbidden(info, name, `not permitted to do "${VERB}", reason: ${reason}`);

  await untilCommitted(context, async () => {
    const entry = repository.collection.get(keyOf(name, namespace));
    if (!entry || !problemOf(entry)) throw notCorrupt(registry, request, entry);
    if (request.dryRun) return [];
    const transaction = new StoreTransaction(registry.store, context);
    transaction.add(repository.collection, entry.key, entry, 'delete');
    return transaction.commit();
  });
}
