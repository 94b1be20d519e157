// What every store that keeps data must do.
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { lacksEtcd, soon, startEtcd } from '../../test/support/etcd.ts';
import { scratchFolder } from '../../test/support/server.ts';
import { silentLogger as log } from '../observability/log.ts';
import { EmbeddedBackend } from './embedded/embedded-backend.ts';
import { EtcdStore } from './etcd/etcd-store.ts';
import { LocalStore } from './local-store.ts';

const codec = {
  encode: (_, { text }) => Buffer.from(text),
  decode: (_, value, revision) => `${value}@${revision}`,
};

/** Each gives a function that opens the same data again. */
const KINDS = {
  async embedded() {
    const folder = scratchFolder();
    return async () => LocalStore.open({ backend: await EmbeddedBackend.open(folder), log });
  },
  async etcd() {
    const etcd = await startEtcd();
    return () => EtcdStore.open({ client: etcd.connect(), codec, log });
  },
};

const draft = (text, expiresAt = 0) => ({ object: { text }, render: (at) => Buffer.from(`${text}@${at}`), expiresAt });

function using(store) {
  onTestFinished(() => store.close());
  const things = store.collection('services/specs');
  const mutation = (key, action) => ({ collection: things, key, expected: things.get(key), action });
  const contents = (revision = store.revision) => {
    const found = {};
    things.scan({ from: '' }, revision, ({ key, bytes }) => Object.assign(found, { [key]: String(bytes) }));
    return found;
  };
  const commit = (...mutations) => store.commit(mutations, soon());
  return { store, things, mutation, contents, commit, write: (key, action) => commit(mutation(key, action)) };
}

describe.each(Object.keys(KINDS))('%s', (kind) => {
  const check = test.skipIf(kind === 'etcd' && lacksEtcd);
  const fresh = async () => using(await (await KINDS[kind]())());

  check('objects and the revision are there after a restart', async () => {
    const open = await KINDS[kind]();
    const { store, write, contents } = using(await open());
    for (const [key, text] of Object.entries({ 'ns/a': 'one', 'ns/é\n': 'odd', 'ns/gone': 'x' }))
      await write(key, draft(text));
    await write('ns/a', draft('two'));
    await write('ns/gone', 'delete');
    expect(contents()).toEqual({ 'ns/a': 'two@5', 'ns/é\n': 'odd@3' });
    await store.close();

    const reopened = using(await open());
    expect([reopened.store.revision, reopened.contents()]).toEqual([6, contents()]);
    expect((await reopened.write('ns/b', draft('three')))[0].revision).toBe(7);
  });

  check('of the writes that expect the same entry, one commits', async () => {
    const { commit, mutation, contents } = await fresh();
    const outcomes = await Promise.all(
      ['1', '2', '3'].map((text) => mutation('a', draft(text))).map((each) => commit(each)),
    );
    expect([outcomes.filter(Boolean).length, contents()]).toEqual([1, { a: '1@2' }]);
  });

  check('a transaction whose read has changed writes nothing', async () => {
    const { commit, mutation, write, contents } = await fresh();
    const read = mutation('guard', 'keep');
    await write('guard', draft('new'));
    expect(await commit(mutation('a', draft('1')), read, mutation('b', draft('2')))).toBeUndefined();
    expect(Object.keys(contents())).toEqual(['guard']);
  });

  check('listeners see a transaction whole and in order, before its writer is answered', async () => {
    const { things, commit, mutation } = await fresh();
    const seen = [];
    things.subscribe(({ key }) => seen.push([key, things.size]));
    await commit(mutation('a', draft('1')), mutation('b', draft('2')));
    expect(seen).toEqual([
      ['a', 2],
      ['b', 2],
    ]);
  });

  check('the past can be read until it is compacted', async () => {
    const { store, things, write, contents } = await fresh();
    await write('a', draft('1'));
    await write('a', draft('2'));
    await write('a', 'delete');
    expect([2, 3, 4].map((revision) => contents(revision))).toEqual([{ a: '1@2' }, { a: '2@3' }, {}]);
    store.compact(3);
    expect([things.window.floor, things.window.since(3).length]).toEqual([3, 1]);
  });

  check('expiry is an ordinary delete, also after a restart', async () => {
    const open = await KINDS[kind]();
    const first = using(await open());
    await first.write('stays', draft('1'));
    await first.write('goes', draft('2', Date.now() + 1500));
    await first.store.close();
    const { contents, things } = using(await open());
    await vi.waitFor(() => expect(Object.keys(contents())).toEqual(['stays']), 10_000);
    expect(things.window.since(3)).toMatchObject([{ key: 'goes', revision: 4, current: undefined }]);
  });
});
