import { expect, test } from 'vitest';
import { quote } from './go-quote.ts';

test('text is quoted as Go quotes it, however long', () => {
  const [text, quoted] = ['a "é\\\n\x7f\xa0😀\u{e0001}', String.raw`a \"é\\\n\x7f\u00a0😀\U000e0001`];
  expect(quote('plain text')).toBe('"plain text"');
  for (const count of [1, 5000]) expect(quote(text.repeat(count))).toBe(`"${quoted.repeat(count)}"`);
});
