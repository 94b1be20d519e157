import type { GroupResource } from '../machinery/errors/status-error.ts';
import type { Catalog } from './catalog.ts';

/** Finds the resource whose objects a collection holds. Allocations and the servers' own leases have none. */
export function resourceFinder({ allGroupVersions }: Catalog): (collection: string) => GroupResource | undefined {
  const builtIn = new Map<string, GroupResource>();
  for (const { group, resources } of allGroupVersions)
    for (const { name, storage } of resources)
      if (storage && !builtIn.has(storage.prefix)) builtIn.set(storage.prefix, { group, name });
  return (collection) => {
    const known = builtIn.get(collection);
    if (known) return known;
    const [group = '', name] = collection.split('/');
    return name === undefined ? undefined : { group, name };
  };
}
