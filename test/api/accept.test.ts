import { expect, test } from 'vitest';
import { testServer } from '../support/server.ts';

const api = testServer();
const META = 'g=meta.k8s.io;v=v1';
const TABLE = `application/json;as=Table;${META}`;

test.each([
  ['default', 'application/*,application/yaml;q=0.5', 200, 'application/yaml'],
  ['default', 'application/yaml;q=0.5,application/*', 200, 'application/json'],
  ['default', 'application/yaml;stream=watch', 406, 'application/json'],
  ['gone', 'application/yaml', 404, 'application/yaml'],
  ['gone', `application/yaml;as=Table;${META}`, 404, 'application/json'],
  ['gone', `application/json;as=PartialObjectMetadataList;${META}`, 404, 'application/json'],
  ['gone?includeObject=All', TABLE, 404, 'application/json'],
  ['default?includeObject=All', TABLE, 400, 'application/json'],
])('%s as %s is a %i in %s', async (name, accept, ...expected) => {
  const { status, headers } = await api.get(`/api/v1/namespaces/${name}`, { accept });
  expect([status, headers['content-type']]).toEqual(expected);
});

test('the columns of a Table come with the first initial event, not with the bookmark after them', async () => {
  const query = 'sendInitialEvents=true&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan&timeoutSeconds=1';
  const { text } = await api.get(`/api/v1/namespaces?watch=1&fieldSelector=metadata.name=default&${query}`, {
    accept: TABLE,
  });
  const events = text.trim().split('\n').map(JSON.parse);
  expect(events.map(({ type, object }) => [type, object.columnDefinitions?.length])).toEqual([
    ['ADDED', 3],
    ['BOOKMARK', undefined],
  ]);
});
