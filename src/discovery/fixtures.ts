import { inspect } from 'node:util';
// Group versions for this folder's tests.
import type { JSONSchemaProps } from '#catalog/types/apiextensions.v1.ts';
import type { ResourceInfo, ServedGroupVersion } from '../contracts/resources.ts';
import type { Catalog } from '../releases/catalog.ts';

export function builtInGroupVersions(catalog: Catalog): ServedGroupVersion[] {
  return catalog.release.groupVersions.map((facts) => {
    const { group, version } = facts;
    const apiVersion = group ? `${group}/${version}` : version;
    const resources = facts.resources.map((resource) => ({
      ...resource,
      group,
      version,
      apiVersion,
      listKind: `${resource.kind}List`,
      subresources: resource.subresources ?? [],
      storedAs: resource.storage?.apiVersion,
      custom: false,
      schema: catalog.kind(apiVersion, resource.kind),
    }));
    return { ...facts, apiVersion, resources };
  });
}

/** `example.com/v1`, with the one resource `widgets`. */
export function widgetGroupVersion(declared: JSONSchemaProps, changes: Partial<ResourceInfo> = {}): ServedGroupVersion {
  const names = { group: 'example.com', version: 'v1', apiVersion: 'example.com/v1' };
  const widgets: ResourceInfo = {
    ...names,
    name: 'widgets',
    singularName: 'widget',
    kind: 'Widget',
    listKind: 'WidgetList',
    namespaced: true,
    verbs: ['delete', 'deletecollection', 'get', 'list', 'patch', 'create', 'update', 'watch'],
    subresources: [{ name: 'scale', apiVersion: 'autoscaling/v1', kind: 'Scale', verbs: ['get', 'patch', 'update'] }],
    storedAs: names.apiVersion,
    custom: true,
    schemaId: inspect(declared, { depth: null }),
    schema: { kind: 'struct', fields: [], fieldsByName: new Map(), wire: [], declared },
    ...changes,
  };
  return { ...names, groupPriority: 1000, versionPriority: 100, resources: [widgets] };
}
