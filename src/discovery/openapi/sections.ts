// A section is what one v3 document holds. The v2 document is all of them together.

import type { RemoteDocuments, ServedGroupVersion } from '../../contracts/resources.ts';
import type { JsonObject } from '../../machinery/json/value.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { Definitions, type Dialect } from './definitions.ts';
import { SharedParameters, v2PathItems, v3PathItems } from './path-items.ts';
import type { Table } from './remote.ts';
import { remoteEntries } from './remote.ts';
import { ResourceRoutes } from './resource-routes.ts';
import type { Route } from './route.ts';
import { type RouteMaker, resourceListRoute } from './server-routes.ts';

export type Section = ServedGroupVersion | RouteMaker;

export const isCustom = (section: Section): boolean =>
  typeof section !== 'function' && section.resources.every((resource) => resource.custom);

export const isRemote = (section: Section): section is ServedGroupVersion & { remote: RemoteDocuments } =>
  typeof section !== 'function' && section.remote !== undefined;

function* routesOf(section: Section, definitions: Definitions): Generator<Route[]> {
  if (typeof section === 'function') {
    yield [section(definitions)];
    return;
  }
  if (!isCustom(section)) yield [resourceListRoute(section)(definitions)];
  for (const resource of section.resources) yield ResourceRoutes.of(resource, definitions);
}

/** Does its work a little at a time, as it is read. */
export function* entriesOf(
  section: Section,
  catalog: Catalog,
  dialect: Dialect,
): Generator<[table: Table, name: string, value: JsonObject]> {
  if (isRemote(section)) return yield* remoteEntries(section);
  const definitions = new Definitions(catalog, dialect, dialect === 'v3' && isCustom(section));
  const shared = new SharedParameters();
  for (const routes of routesOf(section, definitions)) {
    const items = dialect === 'v2' ? v2PathItems(routes, shared) : v3PathItems(routes);
    for (const [path, item] of items) yield ['paths', path, item];
  }
  for (const [name, schema] of definitions.entries()) yield ['definitions', name, schema];
  for (const [name, parameter] of shared.byName) yield ['parameters', name, parameter];
}
