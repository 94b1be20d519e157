import { BinaryWriter } from '@bufbuild/protobuf/wire';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../../test/support/property.ts';
import { stringify } from '../json/stringify.ts';
import { ByteWriter } from './byte-writer.ts';
import { writeJson } from './encode-json.ts';

test('texts and numbers are written as the protobuf library writes them', () => {
  const lengths = fc.constantFrom(0, 1, 2, 96, 127, 128, 16_383, 16_384, 2 ** 21);
  const property = fc.property(fc.string({ unit: 'grapheme' }), lengths, fc.maxSafeNat(), (start, length, number) => {
    const text = start.padEnd(length, 'x');
    const out = new ByteWriter();
    const at = out.beginDelimited();
    out.text(text);
    out.endDelimited(at);
    out.varint(number);
    return out.toBuffer().equals(new BinaryWriter().string(text).uint64(BigInt(number)).finish());
  });
  fc.assert(property, seeded());
});

test('JSON without a schema is what stringify gives', () => {
  const property = fc.property(fc.jsonValue({ stringUnit: 'binary' }), (value) => {
    const out = new ByteWriter();
    writeJson(out, undefined, value, false);
    expect(out.toString()).toBe(stringify(value));
  });
  fc.assert(property, seeded(500));
});
