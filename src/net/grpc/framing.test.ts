import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../../test/support/property.ts';
import { frame, Unframer } from './framing.ts';

test('messages come out whole wherever their bytes are cut', () => {
  const property = fc.property(fc.array(fc.uint8Array()), fc.integer({ min: 1, max: 30 }), (messages, size) => {
    const bytes = Buffer.concat(messages.map(frame));
    const unframer = new Unframer();
    const found = [];
    for (let at = 0; at < bytes.length; at += size) found.push(...unframer.push(bytes.subarray(at, at + size)));
    expect(found).toEqual(messages.map((message) => Buffer.from(message)));
  });
  fc.assert(property, seeded());
});
