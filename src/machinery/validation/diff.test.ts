import { expect, test } from 'vitest';
import { Verbatim } from './check.ts';
import { jsonDiff } from './diff.ts';

const diff = (before, after) => jsonDiff(new Verbatim(JSON.stringify(before)), new Verbatim(JSON.stringify(after)));

test('shows a change with its context, and leaves texts whole', () => {
  expect(diff({ a: [], b: '{,:"', c: 1 }, { a: [], b: '{,:"', c: [2] })).toBe(
    ['@@ -1,5 +1,7 @@', ' {', '  "a": [],', '  "b": "{,:\\"",', '- "c": 1', '+ "c": [', '+  2', '+ ]', ' }', ''].join(
      '\n',
    ),
  );
});

test.each([
  [11, ['@@ -3,14 +3,14 @@']],
  [12, ['@@ -3,7 +3,7 @@', '@@ -11,7 +11,7 @@']],
])('changes share a hunk only if their contexts touch', (second, headers) => {
  const before = Array.from({ length: 20 }, (_, index) => index);
  expect(diff(before, before.with(4, -1).with(second, -2)).match(/^@@.*/gm)).toEqual(headers);
});
