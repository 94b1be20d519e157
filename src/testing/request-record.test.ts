import { expect, test } from 'vitest';
import { RequestRecord } from './request-record.ts';

const requestFor = (resource) => ({
  access: { verb: 'get', group: '', resource, subresource: '', namespace: '', name: 'a', path: '/' },
  user: { name: 'ana' },
  exchange: { status: 200, onClose() {} },
  query: new URLSearchParams(),
  header: () => '',
  receivedAt: 0,
});

test('the oldest requests are dropped, and still count for the least rules', () => {
  const record = new RequestRecord();
  const common = requestFor('pods');
  record.add(requestFor('secrets'));
  for (let count = 0; count < 50_001; count++) record.add(common);
  expect([record.list({ resource: 'secrets' }), record.forgotten]).toEqual([[], 2]);
  expect(new Set(record.askedBy('ana').map(({ resource }) => resource))).toEqual(new Set(['pods', 'secrets']));
});
