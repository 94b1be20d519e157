import { expect, test } from 'vitest';
import { testServer } from '../../../test/support/server.ts';

const api = testServer();
const MAPS = '/api/v1/namespaces/default/configmaps';

test.each([
  ['a key that is no file name', { data: { 'a/b': '' } }, ['data[a/b]: Invalid value: "a/b": a valid config key must']],
  [
    'a key that starts with two dots',
    { data: { '..a': '' } },
    ['data[..a]: Invalid value: "..a": must not start with \'..\''],
  ],
  ['a key in both maps', { data: { a: '' }, binaryData: { a: '' } }, ['data[a]: Invalid value: "a": duplicate of key']],
  [
    'more than 1 MiB',
    { data: { a: 'x'.repeat(1 << 19) }, binaryData: { b: 'AAAA'.repeat(1 << 18) } },
    ['[]: Too long'],
  ],
  [
    'a finalizer with no domain',
    { metadata: { name: 'a', finalizers: ['mine'] } },
    ['metadata.finalizers[0]: Invalid value'],
  ],
])('refuses %s', async (_, fields, causes) => {
  const answer = await api.post(`${MAPS}?dryRun=All`, { metadata: { name: 'a' }, ...fields });
  expect(answer.causes).toEqual(causes.map((cause) => expect.stringContaining(cause)));
});

test('an immutable one changes only in its metadata', async () => {
  await api.must.post(MAPS, { metadata: { name: 'sealed' }, immutable: true, data: { a: '1' } });
  const changed = await api.patch(`${MAPS}/sealed`, { immutable: false, data: { a: '2' } });
  expect(changed.causes).toEqual(
    ['immutable', 'data'].map((field) => `${field}: Forbidden: field is immutable when \`immutable\` is set`),
  );
  expect((await api.patch(`${MAPS}/sealed`, { metadata: { labels: { a: 'b' } } })).status).toBe(200);
});
