import { expect, test } from 'vitest';
import { Catalog } from '../releases/catalog.ts';
import { aggregatedDiscovery, apiVersions, group, groupList, resourceList } from './discovery.ts';
import { builtInGroupVersions, widgetGroupVersion } from './fixtures.ts';

const served = [...builtInGroupVersions(new Catalog()), widgetGroupVersion({ type: 'object' })];
const listOf = (apiVersion) => resourceList(served.find((groupVersion) => groupVersion.apiVersion === apiVersion));

test("only the core group's documents lack an apiVersion", () => {
  expect(apiVersions('127.0.0.1:6443').apiVersion).toBeUndefined();
  expect(listOf('v1').apiVersion).toBeUndefined();
  expect(listOf('apps/v1').apiVersion).toBe('v1');
});

test('a group is listed once, and prefers its first version', () => {
  const [v2, v1] = ['v2', 'v1'].map((version) => ({ groupVersion: `autoscaling/${version}`, version }));
  const autoscaling = { name: 'autoscaling', versions: [v2, v1], preferredVersion: v2 };
  expect(groupList(served).groups.filter(({ name }) => name === 'autoscaling' || name === '')).toEqual([autoscaling]);
  expect(group(served, 'autoscaling')).toEqual({ kind: 'APIGroup', apiVersion: 'v1', ...autoscaling });
});

test.each(['', 'nothing', 'constructor'])('there is no group named "%s"', (name) => {
  expect(group(served, name)).toBeUndefined();
});

test('a resource has the hash of its stored version, and a subresource names only a foreign group', () => {
  const [deployments, scale, status] = listOf('apps/v1').resources.filter(({ name }) => name.startsWith('deployments'));
  expect(deployments.storageVersionHash).toBe('8aSe+NMegvE=');
  expect(scale).toMatchObject({ name: 'deployments/scale', group: 'autoscaling', version: 'v1', kind: 'Scale' });
  expect(status).not.toHaveProperty('group');
  expect(listOf('v1').resources.find(({ name }) => name === 'bindings').storageVersionHash).toBeUndefined();
});

test('aggregated discovery spells out the group of custom kinds only', () => {
  const [core, ...others] = aggregatedDiscovery(served, 'api').items;
  expect(others).toEqual([]);
  expect(core.versions[0].resources[0].responseKind).toEqual({ group: '', version: '', kind: 'Binding' });
  const [widgets] = aggregatedDiscovery(served, 'apis').items.at(-1).versions[0].resources;
  expect(widgets.responseKind).toEqual({ group: 'example.com', version: 'v1', kind: 'Widget' });
});

test('the two lists of groups break ties of priority differently', () => {
  const custom = (group, version) => ({ ...served.at(-1), group, version, apiVersion: `${group}/${version}` });
  const tied = [custom('a.io', 'v2'), custom('b.io', 'v1')];
  expect(groupList(tied).groups.map(({ name }) => name)).toEqual(['b.io', 'a.io']);
  expect(aggregatedDiscovery(tied, 'apis').items.map(({ metadata }) => metadata.name)).toEqual(['a.io', 'b.io']);
});
