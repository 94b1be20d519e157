import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../../test/support/property.ts';
import { Code, GrpcError } from './connection.ts';
import { encodeMessage, Message } from './message.ts';

test.each(['07', '0a05', '08', '0b', '0e', '0000', '0900', '08ffffffffffffffffffff01'])(
  'the malformed message %s is refused with a GrpcError',
  (hex) => {
    const read = () => new Message(Buffer.from(hex, 'hex'));
    expect(read).toThrow(new GrpcError(Code.internal, 'proto: cannot parse invalid wire-format data'));
  },
);

test('what is encoded is read back, and the last value of a field counts', () => {
  const parts = [fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.maxSafeInteger(), fc.string({ unit: 'grapheme' })];
  fc.assert(
    fc.property(...parts, (long, integer, text) => {
      const fixed = Buffer.from('4d01020304510102030405060708', 'hex');
      const fields = { 1: [7, long], 2: { 1: integer }, 3: ['', text], 64: 1 };
      const message = new Message(Buffer.concat([fixed, encodeMessage(fields)]));
      expect([message.bigint(1), message.message(2).integer(1), message.text(3)]).toEqual([long, integer, text]);
      expect([message.repeated(3).map(String), message.boolean(64)]).toEqual([['', text], true]);
      expect([message.integer(3), message.text(1), message.has(5), message.boolean(5)]).toEqual([0, '', false, false]);
    }),
    seeded(),
  );
});
