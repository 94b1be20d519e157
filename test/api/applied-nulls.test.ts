import { expect, test } from 'vitest';
import { DEFINITIONS, definitionOf } from '../support/definition.ts';
import { testServer } from '../support/server.ts';

const api = testServer();

test('a null that an apply leaves behind is never shown, and goes with the next write', async () => {
  const spec = { type: 'object', properties: { any: { 'x-kubernetes-preserve-unknown-fields': true } } };
  await api.must.post(DEFINITIONS, definitionOf('Widget', { schema: { properties: { spec } } }));
  const path = '/apis/example.com/v1/widgets';
  await expect.poll(async () => (await api.get(path)).status).toBe(200);
  const apply = (any) => {
    const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'a' }, spec: { any } };
    return api.must.patch(`${path}/a?fieldManager=one`, widget, 'apply');
  };
  await apply({ a: 1 });
  const applied = await apply({});
  const reads = [applied, await api.must.get(`${path}/a`), (await api.must.get(path)).items[0]];
  expect(reads.map((each) => each.spec)).toEqual([{}, {}, {}]);

  const touch = async () => (await api.must.patch(`${path}/a`, {})).metadata.resourceVersion;
  const rewritten = await touch();
  expect(rewritten).not.toBe(applied.metadata.resourceVersion);
  expect(await touch()).toBe(rewritten);
});
