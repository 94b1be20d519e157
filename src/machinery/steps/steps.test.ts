// Each walk in steps gives what its plain form gives. The steps are tiny here, so that small values are split.

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyMergePatch, applyStrategicMerge, FieldManager } from '../../../test/support/in-one-piece.ts';
import { seeded } from '../../../test/support/property.ts';
import { Catalog } from '../../releases/catalog.ts';
import { decodeInSteps, decodeValue } from '../codec/decode.ts';
import { decodeProtobuf, decodeProtobufInSteps } from '../codec/decode-protobuf.ts';
import { encodeJson, encodeJsonInSteps } from '../codec/encode-json.ts';
import { encodeAsField, encodeAsFieldInSteps, encodeInEnvelope } from '../codec/encode-protobuf.ts';
import { openEnvelope } from '../codec/envelope.ts';
import { parseJsonInSteps, parseOwnJsonInSteps } from '../json/parse.ts';
import { indenter, indentInPieces } from '../json/stringify.ts';
import { deepCopy, deepEqual } from '../json/value.ts';
import { compare, compareInSteps } from '../ownership/compare.ts';
import { DEDUCED } from '../ownership/shape.ts';
import { applyMergePatchInSteps } from '../patch/merge-patch.ts';
import { applyStrategicMergeInSteps } from '../patch/strategic-merge.ts';
import { decodeYaml, decodeYamlInSteps } from '../yaml/decode.ts';
import { encodeYamlInPieces } from '../yaml/encode.ts';
import { deepEqualInSteps } from './equal.ts';
import { sortInSteps } from './sort.ts';
import { Splitter } from './splitter.ts';
import { finish, STEP_SIZE } from './steps.ts';

const catalog = new Catalog();
const NOW = '2025-01-01T00:00:00Z';
const POD = catalog.kind('v1', 'Pod');

const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const few = (item) => fc.array(item, { maxLength: 4 });
const word = fc.constantFrom('a', 'b', 'c', 'd', '__proto__');
const map = (value) => few(fc.tuple(word, value)).map(Object.fromEntries);
const anything = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, fc.constantFrom(null, 1, 'a'), few(tie('value')), map(tie('value'))),
})).value;
/** `odd` stands in for one value in twenty. */
function pods(odd?) {
  const or = (usual) => (odd ? fc.oneof({ arbitrary: usual, weight: 19 }, { arbitrary: odd, weight: 1 }) : usual);
  const named = (fields) => or(few(fc.tuple(word, some(fields)).map(([name, rest]) => ({ name, ...rest }))));
  const containers = named({ image: or(word), args: or(few(word)), env: named({ value: or(word) }) });
  const volumes = named({ emptyDir: fc.constant({}), configMap: some({ name: word, optional: fc.boolean() }) });
  return fc.record(
    {
      metadata: some({ labels: or(map(or(word))), finalizers: or(few(word)), ...(odd && { unknown: odd }) }),
      spec: some({ containers, volumes, nodeSelector: or(map(word)) }),
    },
    { noNullPrototype: true },
  );
}
const splitters = fc.integer({ min: 1, max: 12 }).map((size) => () => new Splitter(size));

function outcome(work) {
  try {
    return work();
  } catch (error) {
    if (error instanceof TypeError) throw error;
    return error.message;
  }
}

const holds = (...args) => fc.assert(fc.property(...(args as [never, never])), seeded(300));

test('decoding gives the same object, unknown fields and error', () => {
  holds(pods(anything), splitters, (pod, splitter) => {
    const [plain, split] = [[], []];
    expect(outcome(() => finish(decodeInSteps(POD, pod, splitter(), split)))).toEqual(
      outcome(() => decodeValue(POD, pod, plain)),
    );
    expect(split).toEqual(plain);
  });
});

test('JSON and protobuf are the same bytes, and protobuf is read back the same', () => {
  holds(pods(), map(anything), splitters, fc.boolean(), fc.nat(40), (given, fieldsV1, splitter, asStored, bytes) => {
    const pod = decodeValue(POD, { ...given, metadata: { ...given.metadata, managedFields: [{ fieldsV1 }] } });
    pod.spec.overhead = { cpu: undefined, memory: undefined };
    expect(finish(encodeJsonInSteps(POD, pod, asStored, splitter()))).toBe(encodeJson(POD, pod, asStored));
    expect(finish(encodeAsFieldInSteps(2, POD, pod, splitter()))).toEqual(encodeAsField(2, POD, pod));
    const { message } = openEnvelope(encodeInEnvelope('v1', 'Pod', POD, pod));
    for (const sent of [message, message.subarray(0, -bytes)])
      expect(outcome(() => finish(decodeProtobufInSteps(POD, sent, bytes)))).toEqual(
        outcome(() => decodeProtobuf(POD, sent)),
      );
  });
});

test('patches give the same object or error', () => {
  holds(pods(), pods(anything), splitters, (pod, patch, splitter) => {
    expect(finish(applyMergePatchInSteps(pod, patch, splitter()))).toEqual(applyMergePatch(pod, patch));
    expect(outcome(() => finish(applyStrategicMergeInSteps(POD, pod, patch, splitter())))).toEqual(
      outcome(() => applyStrategicMerge(POD, pod, patch)),
    );
  });
});

test('the same values are equal', () => {
  holds(anything, anything, splitters, (left, other, splitter) => {
    for (const right of [other, deepCopy(left), { ...left, more: 1 }, { ...left, more: undefined }])
      expect(finish(deepEqualInSteps(left, right, splitter()))).toBe(deepEqual(left, right));
  });
});

test('values of any types differ in the same fields', () => {
  const orAbsent = fc.option(anything, { nil: undefined });
  holds(orAbsent, orAbsent, splitters, (before, after, splitter) => {
    expect(finish(compareInSteps(before, after, DEDUCED, splitter()))).toEqual(compare(before, after, DEDUCED));
  });
});

test('updates and applies give the same object, owners and conflicts', () => {
  const type = { apiVersion: 'v1', kind: 'Pod' };
  const manager = new FieldManager({ ...type, schema: POD });
  const write = fc.tuple(fc.constantFrom('update', 'apply', 'force'), fc.constantFrom('x', 'y'), pods());
  holds(fc.array(write, { minLength: 3, maxLength: 6 }), splitters, (writes, splitter) => {
    let live: Parameters<FieldManager['apply']>[0];
    for (const [how, name, pod] of writes) {
      const sent = { ...type, ...pod };
      const [next, force] = [decodeValue(POD, sent), how === 'force'];
      const withEntries = (managedFields) => ({ ...next, metadata: { ...next.metadata, managedFields } });
      const [plain, split] =
        how === 'update'
          ? [
              manager.update(live, next, name, NOW),
              finish(manager.updateInSteps(live, next, name, NOW, splitter())),
            ].map(withEntries)
          : [
              outcome(() => manager.apply(live, sent, name, force, NOW)),
              outcome(() => finish(manager.applyInSteps(live, sent, name, force, NOW, splitter()))),
            ];
      expect(split).toEqual(plain);
      if (typeof plain !== 'string') live = JSON.parse(encodeJson(POD, decodeValue(POD, plain)));
    }
  });
});

const COUNT = 20 * STEP_SIZE;
const labels = Object.fromEntries(Array.from({ length: COUNT }, (_, index) => [`k${index}`, 'v']));
const wide = { apiVersion: 'v1', kind: 'Pod', metadata: { labels } };
const fields = new FieldManager({ apiVersion: 'v1', kind: 'Pod', schema: POD });

test.each([
  ['JSON', () => parseJsonInSteps(JSON.stringify(wide))],
  ['stored JSON', () => parseOwnJsonInSteps(JSON.stringify(wide))],
  ['YAML', () => decodeYamlInSteps(JSON.stringify(wide))],
  ['protobuf', () => decodeProtobufInSteps(POD, openEnvelope(encodeInEnvelope('v1', 'Pod', POD, wide)).message)],
  ['decoding', () => decodeInSteps(POD, wide, new Splitter())],
  ['a merge patch', () => applyMergePatchInSteps({}, wide, new Splitter())],
  ['a strategic merge', () => applyStrategicMergeInSteps(POD, {}, wide, new Splitter())],
  ['an update', () => fields.updateInSteps(undefined, wide, 'x', '', new Splitter())],
  ['an apply', () => fields.applyInSteps(undefined, wide, 'x', false, '', new Splitter())],
  ['writing JSON', () => encodeJsonInSteps(POD, wide)],
  ['writing protobuf', () => encodeAsFieldInSteps(2, POD, wide)],
  ['writing YAML', () => encodeYamlInPieces(wide)],
])('%s can stop in every stretch of a wide map', (_, steps) => {
  expect([...steps()].length).toBeGreaterThanOrEqual(COUNT / STEP_SIZE - 1);
});

test('a long text is written in steps, wherever its surrogate pairs fall', () => {
  for (const start of ['', '<']) {
    const value = { text: start + '😀'.repeat(100_000) };
    expect([...encodeJsonInSteps(undefined, value)].length).toBeGreaterThan(3);
    expect(finish(encodeJsonInSteps(undefined, value))).toBe(encodeJson(undefined, value));
  }
});

test('a sort in steps is sorted and stable', () => {
  const items = Array.from({ length: 5 * STEP_SIZE }, (_, index) => [(index * 7919) % 1000, index]);
  const byFirst = ([a], [b]) => a - b;
  expect(finish(sortInSteps(items, byFirst))).toEqual(items.toSorted(byFirst));
});

test('a deep value is laid out in short pieces, which make the same text', () => {
  const deep = Array.from({ length: 200 }).reduce(
    (inner) => ({ a: inner }),
    [...Array(5000).fill('",'), 'x\n'.repeat(5000)],
  );
  const json = JSON.stringify(deep);
  const [pretty, yaml] = [[...indentInPieces(json)], [...encodeYamlInPieces(deep as never)]];
  expect(pretty.join('')).toBe(indenter()(json));
  expect(decodeYaml(yaml.join('')).value).toEqual(deep);
  for (const pieces of [pretty, yaml])
    expect(Math.max(...pieces.map((piece = '') => piece.length))).toBeLessThan(200_000);
});

test('the deepest values that are allowed do not overflow the stack', () => {
  for (const [open, close] of [
    ['[', ']'],
    ['{"a":', '}'],
  ]) {
    const text = `${open.repeat(999)}[${'0,'.repeat(COUNT)}0]${close.repeat(999)}`;
    const { value } = finish(parseJsonInSteps(text));
    expect(finish(encodeJsonInSteps(undefined, value))).toBe(text);
    expect(finish(encodeJsonInSteps(undefined, decodeYaml(text).value))).toBe(text);
    expect(encodeYamlInPieces(value).next().done).toBe(false);
  }
});
