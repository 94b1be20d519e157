import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../test/support/property.ts';
import { testServer } from '../../test/support/server.ts';

const api = testServer();
const MAPS = '/api/v1/namespaces/default/configmaps';
const COUNT = 1200;

test('lists by selector agree with a plain list, while objects change and indexes come and go', async () => {
  const labelsFor = (number) =>
    Object.fromEntries(Array.from({ length: 10 }, (_, key) => [`k${key}`, `v${(number * (key + 1)) % 37}`]));
  for (let first = 0; first < COUNT; first += 100)
    await Promise.all(
      Array.from({ length: 100 }, (_, at) =>
        api.must.post(MAPS, { metadata: { name: `m${first + at}`, labels: labelsFor(first + at) } }),
      ),
    );
  const names = (items) => items.map(({ metadata }) => metadata.name);

  const step = fc.record({ key: fc.nat(9), value: fc.nat(36), changed: fc.nat(COUNT - 1), deleted: fc.nat(COUNT - 1) });
  for (const { key, value, changed, deleted } of fc.sample(step, seeded(25))) {
    const query = `${MAPS}?labelSelector=k${key}=v${value}`;
    const relabel = { metadata: { labels: { [`k${key}`]: `v${value}` } } };
    await Promise.all([api.get(query), api.patch(`${MAPS}/m${changed}`, relabel), api.delete(`${MAPS}/m${deleted}`)]);
    const expected = names(
      (await api.must.get(MAPS)).items.filter(({ metadata }) => metadata.labels[`k${key}`] === `v${value}`),
    );
    const page = await api.must.get(`${query}&limit=10`);
    const rest = await api.must.get(`${query}&continue=${page.metadata.continue}`);
    expect(names([...page.items, ...rest.items])).toEqual(expected);
    const narrower = await api.must.get(`${query}&fieldSelector=metadata.name!=${expected[0]}`);
    expect(names(narrower.items)).toEqual(expected.slice(1));
    const watch = await api.watch(query);
    expect(names((await watch.take(expected.length)).map(({ object }) => object))).toEqual(expected);
    watch.close();
  }
});
