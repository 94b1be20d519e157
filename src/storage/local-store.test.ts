import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { seeded } from '../../test/support/property.ts';
import { silentLogger } from '../observability/log.ts';
import { noBackend } from './backend.ts';
import { LocalStore } from './local-store.ts';

const put = (collection, key, text, expiresAt = 0) => ({
  collection,
  key,
  expected: collection.get(key),
  action: { render: () => Buffer.from(text), expiresAt },
});

async function open(options = {}) {
  const store = await LocalStore.open({ backend: noBackend, log: silentLogger, ...options });
  onTestFinished(() => store.close());
  return { store, things: store.collection('things') };
}

/** A backend whose syncs end when the test says. */
function slowBackend() {
  const syncs = [];
  return {
    syncs,
    backend: { ...noBackend, commit: (batch) => new Promise((finish, fail) => syncs.push({ batch, finish, fail })) },
  };
}

test('nothing is seen before its sync, and writes that wait share the next one', async () => {
  const { syncs, backend } = slowBackend();
  const { store, things } = await open({ backend });
  const seen = [];
  things.subscribe(({ key }) => seen.push(key));

  const first = store.commit([put(things, 'a', '1')]);
  await setImmediate();
  const others = Promise.all(['b', 'c'].map((key) => store.commit([put(things, key, '1')])));
  await setImmediate();
  expect([things.get('a'), seen, store.revision, syncs.length]).toEqual([undefined, [], 1, 1]);

  syncs[0].finish();
  await first;
  expect([seen, syncs[1].batch.changes.map(({ key }) => key)]).toEqual([['a'], ['b', 'c']]);
  syncs[1].finish();
  await others;
  expect(store.revision).toBe(4);
});

test('a write to a pending key learns of its conflict only after the sync', async () => {
  const { syncs, backend } = slowBackend();
  const { store, things } = await open({ backend });
  store.commit([put(things, 'a', '1')]);
  const answered = vi.fn();
  const second = store.commit([put(things, 'a', '2')]).then(answered);
  await setImmediate();
  expect(answered).not.toHaveBeenCalled();
  syncs[0].finish();
  await second;
  expect(answered).toHaveBeenCalledWith(undefined);
});

test('a transaction takes successive revisions, and fails whole if a key that it only read has changed', async () => {
  const { store, things } = await open();
  const stale = { collection: things, key: 'guard', expected: undefined, action: 'keep' };
  const changes = await store.commit([put(things, 'guard', '1'), put(things, 'a', '1')]);
  expect(changes.map(({ revision }) => revision)).toEqual([2, 3]);
  expect(await store.commit([put(things, 'b', '1'), stale])).toBeUndefined();
  expect(things.get('b')).toBeUndefined();
});

test('after a failed sync nothing is written, and reads go on', async () => {
  const { syncs, backend } = slowBackend();
  const { store, things } = await open({ backend });
  const writing = store.commit([put(things, 'a', '1')]);
  await setImmediate();
  syncs[0].fail(new Error('no space left'));
  await expect(writing).rejects.toThrow('no space left');
  await expect(store.commit([put(things, 'b', '1')])).rejects.toThrow('stopped taking writes');
  expect([things.size, syncs.length]).toEqual([0, 1]);
});

test('an entry past its deadline is deleted like any other', async () => {
  const { store, things } = await open();
  await store.commit([put(things, 'old', '1', Date.now() - 1), put(things, 'young', '1', Date.now() + 60_000)]);
  const change = await new Promise((resolve) => things.subscribe(resolve));
  expect([change.key, change.current, things.size]).toEqual(['old', undefined, 1]);
});

test('a window keeps within its bytes by dropping its oldest changes', async () => {
  const { store, things } = await open({ historyLimits: { windowBytes: 3000 } });
  for (let i = 0; i < 10; i++) await store.commit([put(things, 'a', 'x'.repeat(1000))]);
  expect(things.window.since(things.window.floor).map(({ revision }) => revision)).toEqual([10, 11]);
});

test('when all windows together are too large, the largest gives way', async () => {
  const { store, things } = await open({ historyLimits: { allWindowsBytes: 10_000 } });
  const quiet = store.collection('quiet');
  for (let i = 0; i < 3; i++) await store.commit([put(quiet, 'a', 'x'.repeat(1000))]);
  for (let i = 0; i < 30; i++) await store.commit([put(things, 'a', 'x'.repeat(1000))]);
  expect([quiet.history.log.floor, things.window.since(0).length]).toEqual([0, 6]);
  expect(() => things.history.require(10)).toThrow('the history begins after revision 28');
});

test('a scan and a count at any revision give what was there then', async () => {
  const key = fc.nat(12).map(String);
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(key, fc.boolean()), { maxLength: 40 }), key, key, async (steps, from, to) => {
      const { store, things } = await open();
      const model = new Map();
      const history = new Map();
      for (const [index, [name, deletes]] of steps.entries()) {
        const mutation = put(things, name, String(index));
        await store.commit([deletes && model.delete(name) ? { ...mutation, action: 'delete' } : mutation]);
        if (things.get(name)) model.set(name, String(index));
        history.set(
          store.revision,
          [...model].filter(([each]) => each >= from && each < to).sort(([a], [b]) => (a < b ? -1 : 1)),
        );
      }
      for (const [revision, expected] of history) {
        const found = [];
        things.scan({ from, to }, revision, (entry) => found.push([entry.key, String(entry.bytes)]) > 0);
        expect(found).toEqual(expected);
        if (from <= to) expect(things.count({ from, to }, revision)).toBe(expected.length);
      }
    }),
    seeded(100),
  );
});

test('thousands of keys stay in order through inserts and deletes', async () => {
  const { store, things } = await open();
  const keys = Array.from({ length: 3000 }, (_, i) => String((i * 7919) % 3001));
  await store.commit(keys.map((key) => put(things, key, '')));
  await store.commit(
    keys.filter((key) => key.startsWith('1')).map((key) => ({ ...put(things, key, ''), action: 'delete' })),
  );
  const found = [];
  things.scan({ from: '' }, store.revision, ({ key }) => found.push(key) > 0);
  expect(found).toEqual(keys.filter((key) => !key.startsWith('1')).sort());
});
