import { expect, test } from 'vitest';
import { compileJsonPath } from './json-path.ts';

const object = {
  metadata: { labels: { 'app.example/tier': 'web' } },
  items: [
    { type: 'Ready', count: 1 },
    { type: 'Synced', count: 5 },
    { type: 'Stalled', count: 9 },
  ],
};

test.each([
  ['.metadata.labels.app\\.example/tier', ['web']],
  ['.items[0].type', ['Ready']],
  ['.items[-1].count', [9]],
  ['.items[*].count', [1, 5, 9]],
  ['.items[1:].count', [5, 9]],
  ['.items[?(@.type=="Synced")].count', [5]],
  [".items[?(@.type != 'Synced')].count", [1, 9]],
  ['.items[?(@.count > 4)].type', ['Synced', 'Stalled']],
  ['..count', [1, 5, 9]],
  ['.items[0].type}{.metadata', ['Ready']],
  ['.items[0] .type', ['Ready']],
  ['.items[0:5].type', []],
  ['.items[?(@.count != "1")].type', []],
  ['.items[?(@.count > 1.0)].type', []],
  ['.items[?(@.type == Ready)].type', []],
  ['.absent.deeper', []],
  ['.constructor', []],
])('%s', (path, found) => expect(compileJsonPath(path)(object)).toEqual(found));

test.each(['.items[0', '.items[?(@.type=="Ready"]', `.${'a'.repeat(5000)}`])('a malformed path is refused', (path) =>
  expect(compileJsonPath(path)).toBeUndefined(),
);

test.each([
  ['descents', '.. '.repeat(1000)],
  ['unions', `.items${"['.','.']".repeat(40)}`],
  ['one wide union', `.long[${Array(2000).fill('*')}]`],
])('a path whose %s multiply what it finds gives nothing', (_, path) =>
  expect(compileJsonPath(path)({ ...object, long: Array(1000).fill(0) })).toEqual([]),
);

test('a path may visit all of a large object', () => {
  const items = Array.from({ length: 120_000 }, (_, count) => ({ status: { count } }));
  expect(compileJsonPath('..count')({ items })).toHaveLength(120_000);
  expect(compileJsonPath('.items[?(@.status.count > 119998)].status.count')({ items })).toEqual([119_999]);
});
