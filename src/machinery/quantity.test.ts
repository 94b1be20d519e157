import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../test/support/property.ts';
import { canonicalQuantity, Quantity } from './quantity.ts';

test.each([
  ['0.5', '500m'],
  ['1000m', '1'],
  ['512Mi', '512Mi'],
  ['1024Mi', '1Gi'],
  ['1.5Gi', '1536Mi'],
  ['0.5Ki', '512'],
  ['1000000', '1M'],
  ['2e3', '2e3'],
  ['12e4', '120e3'],
  ['0.0001', '100u'],
  ['0.0000000001', '1n'],
  ['1e-999999', '1e-9'],
  ['+1', '+1'],
  ['-0', '0'],
  ['100Ei', '9223372036854775807'],
])('%s is stored as %s', (text, canonical) => expect(canonicalQuantity(text)).toBe(canonical));

test.each([
  ['', 'must match'],
  ['1 Gi', 'must match'],
  ['1K', 'suffix'],
  [`1e${'9'.repeat(30)}`, 'suffix'],
  ['1'.repeat(2000), 'numeric part'],
])('%.20s is refused', (text, why) => expect(() => Quantity.parse(text)).toThrow(why));

test('a huge exponent is compared without being spelled out', () => {
  expect(Quantity.parse('1e999999999').compare(Quantity.parse('1'))).toBe(1);
  expect(Quantity.parse('-1e999999999').compare(Quantity.parse('-1'))).toBe(-1);
});

const SUFFIXES = {
  n: 1n,
  u: 10n ** 3n,
  m: 10n ** 6n,
  '': 10n ** 9n,
  k: 10n ** 12n,
  G: 10n ** 18n,
  e2: 10n ** 11n,
  Ki: 1024n * 10n ** 9n,
  Gi: 2n ** 30n * 10n ** 9n,
};
const amount = fc
  .tuple(fc.integer({ min: -99999, max: 99999 }), fc.constantFrom(...Object.keys(SUFFIXES)))
  .map(([number, suffix]) => ({
    text: `${number}${suffix}`,
    nanos: BigInt(number) * SUFFIXES[suffix],
  }));
const ofNanos = (nanos) => Quantity.of(nanos, 'DecimalSI', -9);

test('the canonical text has the same value, and is its own canonical text', () => {
  fc.assert(
    fc.property(amount, ({ text, nanos }) => {
      const canonical = canonicalQuantity(text);
      expect(Quantity.parse(canonical).compare(ofNanos(nanos))).toBe(0);
      expect(canonicalQuantity(canonical)).toBe(canonical);
    }),
    seeded(500),
  );
});

test('sums and order are those of integers', () => {
  fc.assert(
    fc.property(amount, amount, (a, b) => {
      const [left, right] = [Quantity.parse(a.text), Quantity.parse(b.text)];
      expect(left.compare(right)).toBe(Math.sign(Number(a.nanos - b.nanos)));
      expect(Quantity.parse(left.plus(right).toString()).compare(ofNanos(a.nanos + b.nanos))).toBe(0);
    }),
    seeded(500),
  );
});
