import { expect, test } from 'vitest';
import { textOf } from './text.ts';

test.each([
  ['61c3a9f09f9880efbfbd', 'aé😀\ufffd'],
  ['61e28262', 'a\ufffd\ufffdb'],
  ['f09f98c3a9', '\ufffd\ufffd\ufffdé'],
  ['eda080', '\ufffd\ufffd\ufffd'],
])('each stray byte of %s is replaced', (hex, text) => expect(textOf(Buffer.from(hex, 'hex'))).toBe(text));
