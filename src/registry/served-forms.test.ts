import { afterEach, expect, test, vi } from 'vitest';
import { Entry } from '../storage/entry.ts';
import { Memory } from '../storage/memory.ts';
import { ServedForms } from './served-forms.ts';

const [FIRST, SECOND] = [{}, {}];

function setUp() {
  const memory = new Memory({ revision: Infinity }, {});
  const collection = memory.collection('things');
  const forms = new ServedForms(100, 1000);
  function write(key) {
    const revision = memory.revision + 1;
    const current = new Entry(key, revision, Buffer.alloc(1), 0);
    memory.publish([{ collection: 'things', key, revision, previous: collection.get(key), current }]);
    return current;
  }
  const add = (entry, form, size) => forms.addRead(collection, entry, form, new Uint8Array(size));
  const addWritten = (entry, make) => forms.addWritten(collection, entry, FIRST, make);
  return { forms, write, add, addWritten };
}

afterEach(() => vi.useRealTimers());

test('a full cache keeps only sizes, until an entry that it holds is replaced', () => {
  const { forms, write, add } = setUp();
  const [a, b] = [write('a'), write('b')];
  add(a, FIRST, 60);
  add(a, SECOND, 40);
  expect(add(b, FIRST, 7)).toHaveLength(7);
  expect([forms.get(a, FIRST).length, forms.get(b, FIRST), forms.sizeOf(b, FIRST)]).toEqual([60, undefined, 7]);

  write('a');
  expect([forms.get(a, FIRST), forms.sizeOf(b, FIRST)]).toEqual([undefined, undefined]);
  add(b, FIRST, 7);
  expect(forms.get(b, FIRST)).toHaveLength(7);
});

test('nothing is kept for an entry that has already been replaced', () => {
  const { forms, write, add } = setUp();
  const [old, current] = [write('a'), write('a')];
  add(old, FIRST, 100);
  add(current, FIRST, 1);
  expect([forms.get(old, FIRST), forms.get(current, FIRST).length]).toEqual([undefined, 1]);
});

test('a write makes nothing that there is no room for', () => {
  const { write, addWritten } = setUp();
  const make = vi.fn(() => new Uint8Array(100));
  for (const key of ['a', 'b', 'a']) addWritten(write(key), make);
  expect(make).toHaveBeenCalledTimes(2);
});

test('all is dropped once the budget has long been full', () => {
  vi.useFakeTimers();
  const { forms, write, add } = setUp();
  const entries = ['early', 'late'].map(write);
  const kept = () => entries.map((entry) => forms.get(entry, FIRST)?.length);
  add(entries[0], FIRST, 100);
  add(entries[1], FIRST, 2);
  expect(kept()).toEqual([100, undefined]);
  vi.advanceTimersByTime(1000);
  add(entries[1], FIRST, 2);
  expect(kept()).toEqual([undefined, 2]);
});

test('a document draws on the same budget, and pushes objects out', () => {
  const { forms, write, add } = setUp();
  const [a, b, c] = [...'abc'].map(write);
  add(a, FIRST, 60);
  forms.addDocument(SECOND, 70);
  add(b, FIRST, 30);
  add(c, FIRST, 1);
  expect([a, b, c].map((entry) => forms.get(entry, FIRST)?.length)).toEqual([undefined, 30, undefined]);
});
