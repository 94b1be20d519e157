import { expect, test } from 'vitest';
import { certificateBlocks, readPem, writePem } from './pem.ts';

const block = (type: string, data = 'QUJD\n'): string => `-----BEGIN ${type}-----\n${data}-----END ${type}-----\n`;
const typesIn = (text: string): string[] => readPem(text).map(({ type }) => type);

test.each([
  ['does not begin its line', `x${block('A')}`],
  ['is indented', ` ${block('A')}`],
  ['has text after its end', `${block('A').trimEnd()}x\n`],
  ['has text after its beginning', block('A').replace('\n', 'x\n')],
  ['has a character that is not base64', block('A', '*QUJD\n')],
  ['lacks its padding', block('A', 'QQ\n')],
  ['has data after its padding', block('A', 'QQ==QUJD\n')],
  ['ends in the middle of a line', block('A', 'QUJD')],
  ['ends as another type', block('A').replace('END A', 'END C')],
  ['has only headers', block('A', 'a: b\n')],
])('a block that %s is passed over', (_, spoilt) => {
  expect(typesIn(spoilt + block('B'))).toEqual(['B']);
});

test('blanks, other line ends and text between blocks do no harm', () => {
  const text = `note\n${block('A', 'QU \tJD \n').replaceAll('\n', ' \r\n')}note\n${block('B', '').trimEnd()}`;
  expect(readPem(text).map(({ type, bytes }) => `${type} ${bytes}`)).toEqual(['A ABC', 'B ']);
});

test('a block with headers is no certificate', () => {
  const text = block('CERTIFICATE', 'a: b\n\nQUJD\n');
  expect([readPem(text)[0]?.hasHeaders, certificateBlocks(text)]).toEqual([true, []]);
});

test('what is written is read back', () => {
  const written = { type: 'A', bytes: Buffer.alloc(100, 7), hasHeaders: false };
  expect(readPem(writePem(written))).toEqual([written]);
});
