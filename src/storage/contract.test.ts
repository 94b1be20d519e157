// What every store that keeps data must do.
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { lacksEtcd, soon, startEtcd } from '../../test/support/etcd.ts';
import { seeded } from '../../test/support/property.ts';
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
    return async (options) => LocalStore.open({ backend: await EmbeddedBackend.open(folder), log, ...options });
  },
  async etcd() {
    const etcd = await startEtcd();
    return (options) => EtcdStore.open({ client: etcd.connect(), codec, log, ...options });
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

  check('any revision can be listed and watched from, when memory holds little of it and after a restart', async () => {
    const open = await KINDS[kind]();
    const options = { historyLimits: { windowBytes: 1000 } };
    let { store, things, write, contents } = using(await open(options));
    const states = [[], []];
    const changes = [];
    const show = (entry) => entry && `${entry.key}=${entry.bytes}`;
    const key = fc.constantFrom(...'abcdefghijkl');
    for (const [name, isDelete] of fc.sample(fc.tuple(key, fc.boolean()), { ...seeded(), numRuns: 60 })) {
      const [{ previous, current }] = await write(name, isDelete && things.get(name) ? 'delete' : draft('x'));
      changes.push({ key: name, revision: store.revision, shown: [show(previous), show(current)] });
      states.push(Object.entries(contents()).map((pair) => pair.join('=')));
    }

    const reads = fc.asyncProperty(
      fc.integer({ min: 1, max: 61 }),
      key,
      key,
      fc.integer({ min: 1, max: 5 }),
      async (revision, from, to, limit) => {
        const range = { from, to: to < from ? undefined : to };
        const isWithin = (text) => text[0] >= from && text[0] < (range.to ?? 'z');
        await things.history.require(revision);
        const { entries, total } = await things.history.entriesAt(range, revision, limit);
        const held = states[revision].filter(isWithin);
        expect([entries.map(show), total]).toEqual([held.slice(0, limit), held.length]);

        const read = [];
        for (let at = revision, last = 0; at > last; ) {
          const next = await things.history.changesAfter(at, range);
          read.push(...next.changes.filter(({ key }) => isWithin(key)));
          [last, at] = [at, next.upTo];
        }
        const missed = changes.filter((each) => each.revision > revision && isWithin(each.key));
        expect(read.map(({ previous, current }) => [show(previous), show(current)])).toEqual(
          missed.map(({ shown }) => shown),
        );
      },
    );
    expect(things.window.floor).toBeGreaterThan(50);
    await fc.assert(reads, seeded(40));
    await store.close();
    ({ store, things } = using(await open(options)));
    await fc.assert(reads, seeded(40));
  });

  check('past its limit, the history loses its oldest changes and says so', async () => {
    const open = await KINDS[kind]();
    const { things, write } = using(await open({ historyLimits: { windowBytes: 0, loggedChanges: 3 } }));
    for (let count = 0; count < 6; count++) await write('a', draft('x'));
    expect(() => things.history.changesAfter(3, { from: '' })).toThrow('the history begins after revision 4');
    expect((await things.history.changesAfter(4, { from: '' })).changes).toHaveLength(3);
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
