import { expect, test } from 'vitest';
import { Entry } from '../storage/entry.ts';
import { WatchQueue } from './watch-queue.ts';

const event = (key, revision) => ({ type: 'ADDED', revision, entry: new Entry(key, revision, Buffer.alloc(10), 0) });

function drained(queue) {
  const items = [];
  while (queue.first) items.push(queue.take(queue.first.entry?.key ?? queue.first.key ?? String(queue.first())));
  return items;
}

test('a watch falls behind only between revisions, and keeps the bookmark before its events', () => {
  const queue = new WatchQueue({ store: { revision: 1 } }, { from: '' }, 1, 25);
  queue.push(() => Buffer.from('initial events end'));
  const offered = [event('a', 2), event('b', 2), event('c', 2), event('d', 2), event('e', 3)];
  expect(offered.map((each) => queue.offer(each))).toEqual([true, true, true, true, false]);
  expect([queue.isBehind, queue.revision]).toEqual([true, 2]);
  expect(drained(queue)).toEqual(['initial events end', 'a', 'b', 'c', 'd']);
});

test('falling behind drops a bookmark that would claim the dropped events', () => {
  const queue = new WatchQueue({ store: { revision: 1 } }, { from: '' }, 1, 25);
  queue.offer(event('a', 2));
  queue.offer(event('b', 3));
  queue.push(() => Buffer.from('bookmark at 3'));
  queue.offer(event('c', 4));
  expect([queue.revision, drained(queue)]).toEqual([2, ['a']]);
});
