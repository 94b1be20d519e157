import { expect, test } from 'vitest';
import { testServer } from '../../test/support/server.ts';
import { Catalog, RELEASES } from '../releases/catalog.ts';
import { allDefinitions } from '../server/definitions.ts';
import { ResourceTable } from './resource-table.ts';

const api = testServer();

function tableOf(release, definitions) {
  const { registry, env } = api.server.core;
  return new ResourceTable(new Catalog(release), registry.store, definitions, () => env);
}

test.each(RELEASES)('a resource of %s that no code defines stops the start', (release) => {
  expect(tableOf(release, allDefinitions()).find('v1', 'secrets')).toBeDefined();
  const withoutSecrets = allDefinitions().filter(({ resource }) => resource !== 'secrets');
  expect(() => tableOf(release, withoutSecrets)).toThrow(`${release} has secrets in v1, and no code defines it`);
});

test('so does a subresource', () => {
  const withoutResize = allDefinitions().map((each) => ({
    ...each,
    definition: { ...each.definition, subresources: { ...each.definition.subresources, resize: undefined } },
  }));
  expect(() => tableOf('1.34', withoutResize)).toThrow('1.34 has pods/resize in v1, and no code defines it');
});
