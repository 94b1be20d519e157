import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { silentLogger } from '../observability/log.ts';
import { noBackend } from './backend.ts';
import { followInSlices } from './follow-in-slices.ts';
import { LocalStore } from './local-store.ts';

test('a pass that has to wait tells of each entry once, as it is by then, and of changes from there on', async () => {
  const store = await LocalStore.open({ backend: noBackend, log: silentLogger });
  onTestFinished(() => store.close());
  const collection = store.collection('things');
  const put = (key, text) =>
    store.commit([{ collection, key, expected: collection.get(key), action: { render: () => Buffer.from(text) } }]);
  await put('a', 'a1');

  const told = [];
  let begin = () => {};
  const after = new Promise((resolve) => (begin = resolve));
  const { caughtUp } = followInSlices(collection, (...both) => told.push(both.map((e) => e?.bytes.toString())), after);
  await Promise.all([put('a', 'a2'), put('b', 'b1'), setImmediate()]);
  expect(told).toEqual([]);

  begin();
  await caughtUp;
  await put('a', 'a3');
  expect(told).toEqual([
    ['a2', undefined],
    ['b1', undefined],
    ['a3', 'a2'],
  ]);
});
