import { expect, test } from 'vitest';
import { testServer } from '../../../test/support/server.ts';

const api = testServer();
const MAPS = '/api/v1/namespaces/default/configmaps';
const WRITERS = 50;

test('writes that begin together on one object all count, and none is worked out more than twice', async () => {
  await api.must.post(MAPS, { metadata: { name: 'counter' }, data: { count: '0' } });
  let attempts = 0;
  const increment = ({ data }) => {
    attempts++;
    data.count = String(Number(data.count) + 1);
  };
  const { client } = api.server.core.env;
  await Promise.all(
    Array.from({ length: WRITERS }, () =>
      client.edit('v1', 'configmaps', { name: 'counter', namespace: 'default' }, increment),
    ),
  );
  expect((await api.must.get(`${MAPS}/counter`)).data.count).toBe(String(WRITERS));
  expect(attempts).toBeLessThan(2 * WRITERS);
});
