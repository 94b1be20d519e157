import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../../test/support/property.ts';
import { skimOwnJson } from './skim.ts';

const skim = (value) => skimOwnJson(Buffer.from(JSON.stringify(value)));
const text = fc.string({ unit: fc.constantFrom('"', '\\', '[', ']', '}', 'é', '"managedFields":[') });

test('only managedFields is left out, whatever the strings around and within it hold', () => {
  const entry = fc.record({ manager: text, fieldsV1: fc.dictionary(text, fc.array(fc.array(text))) });
  fc.assert(
    fc.property(text, fc.array(entry), text, (before, managedFields, after) => {
      const around = (fields) => ({ metadata: { annotations: { before }, managedFields: fields }, spec: [after] });
      expect(skim(around(managedFields))).toEqual(around([]));
    }),
    seeded(200),
  );
});

test('an object without managedFields is whole', () => {
  const object = { metadata: { labels: { managedFields: '[' } }, spec: { ports: [1] } };
  expect(skim(object)).toEqual(object);
});
