import { notFound } from '../../machinery/errors/status-error.ts';
import type { Eventually } from '../../machinery/object.ts';
import type { Entry } from '../../storage/entry.ts';
import { keyOf } from '../repository.ts';
import type { Resource } from '../resource.ts';
import { parseRevision, reachRevision } from '../revisions.ts';
import { computedEntries } from './list.ts';
import type { Registry } from './request.ts';

export function get(
  registry: Registry,
  resource: Resource,
  name: string,
  namespace: string,
  resourceVersion = '',
): Eventually<Entry> {
  const revision = resourceVersion ? parseRevision(resourceVersion) : 0;
  const { store } = resource.repository.collection;
  if (revision > store.revision)
    return reachRevision(store, revision).then(() => get(registry, resource, name, namespace));
  const key = keyOf(name, namespace);
  const entry = resource.definition.compute
    ? computedEntries(registry, resource).find((each) => each.key === key)
    : resource.repository.collection.get(key);
  if (!entry) throw notFound(resource.info, name);
  return entry;
}
