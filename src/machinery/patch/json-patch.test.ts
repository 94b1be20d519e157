import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { applyJsonPatch } from '../../../test/support/in-one-piece.ts';
import { seeded } from '../../../test/support/property.ts';
import { deepCopy } from '../json/value.ts';
import { CHUNK_LENGTH } from './chunked-list.ts';
import { unknownOperationFields } from './json-patch.ts';

const refusal = (code, message = '') => expect.objectContaining({ code, message: expect.stringContaining(message) });

describe('applyJsonPatch', () => {
  const target = () => ({ list: [1, 2, 3], map: { 'a/b': 1, '~': 2 } });

  it.each([
    [{ op: 'add', path: '/list/1', value: 9 }, { list: [1, 9, 2, 3] }],
    [{ op: 'add', path: '/list/-', value: 9 }, { list: [1, 2, 3, 9] }],
    [{ op: 'add', path: '/list/-1', value: 9 }, { list: [1, 2, 3, 9] }],
    [{ op: 'remove', path: '/list/-1' }, { list: [1, 2] }],
    [{ op: 'remove', path: '/map/a~1b' }, { map: { '~': 2 } }],
    [{ op: 'replace', path: '/map/~0', value: null }, { map: { 'a/b': 1, '~': null } }],
    [{ op: 'replace', path: '/new', value: 1 }, { new: 1 }],
    [{ op: 'move', from: '/list/0', path: '/list/2' }, { list: [2, 3, 1] }],
    [{ op: 'copy', from: '/missing', path: '/new' }, { new: null }],
    [{ op: 'test', path: '/missing', value: null }, {}],
    [{ op: 'test', path: '', value: target() }, {}],
  ])('performs %j', (operation, changed) => {
    expect(applyJsonPatch(target(), [operation])).toEqual({ ...target(), ...changed });
  });

  it.each([
    { op: 'add', path: '/list/4', value: 0 },
    { op: 'add', path: '/list/length', value: 0 },
    { op: 'add', path: '/missing/key', value: 0 },
    { op: 'add', path: '/__proto__/polluted', value: 0 },
    { op: 'remove', path: '/toString' },
    { op: 'remove', path: '/list/-4' },
    { op: 'move', from: '/map', path: '/map/inner' },
    { op: 'test', path: '/list', value: [1, 2] },
    { op: 'merge', path: '/list' },
    { op: 'add', value: 0 },
  ])('rejects %j', (operation) => {
    expect(() => applyJsonPatch(target(), [operation])).toThrow(refusal(422));
  });

  it.each([
    [{}, 'object into Go value of type []handlers.jsonPatchOp'],
    [[1], 'number into Go value of type handlers.jsonPatchOp'],
    [[{ path: true }], 'bool into Go struct field jsonPatchOp.path of type string'],
  ])('cannot decode %j', (patch, message) => {
    expect(() => applyJsonPatch({}, patch)).toThrow(refusal(400, message));
  });

  it('keeps a copy apart from its source', () => {
    const patch = [
      { op: 'add', path: '/a/x', value: 1 },
      { op: 'copy', from: '/a', path: '/b' },
      { op: 'add', path: '/b/y', value: 2 },
    ];
    expect(applyJsonPatch({ a: {} }, patch)).toEqual({ a: { x: 1 }, b: { x: 1, y: 2 } });
  });

  it('limits the number of operations', () => {
    const tests = (count) => Array(count).fill({ op: 'test', path: '/a', value: 1 });
    expect(applyJsonPatch({ a: 1 }, tests(10_000))).toEqual({ a: 1 });
    expect(() => applyJsonPatch({ a: 1 }, tests(10_001))).toThrow(refusal(413, 'is 10000, got 10001'));
  });

  it('limits what is copied', () => {
    const doublings = Array.from({ length: 40 }, (_, i) => ({ op: 'copy', from: '/a', path: `/a/${i}` }));
    expect(() => applyJsonPatch({ a: { text: 'x'.repeat(1000) } }, doublings)).toThrow(refusal(422));
  });

  it('limits the depth of the result', () => {
    const wrap = [
      { op: 'add', path: '/b', value: {} },
      { op: 'move', from: '/a', path: '/b/a' },
      { op: 'move', from: '/b', path: '/a' },
    ];
    expect(() => applyJsonPatch({ a: 1 }, Array(3000).fill(wrap).flat())).toThrow(refusal(422, 'max depth'));
  });

  it('undoes an add with a remove, and changes neither input', () => {
    fc.assert(
      fc.property(fc.array(fc.jsonValue()), fc.nat(), fc.jsonValue(), (list, n, value) => {
        const path = `/list/${n % (list.length + 1)}`;
        const inputs = [{ list }, [{ op: 'add', path, value }]];
        const saved = deepCopy(inputs);
        const added = applyJsonPatch(...inputs);
        expect(inputs).toEqual(saved);
        expect(added.list).toHaveLength(list.length + 1);
        expect(
          applyJsonPatch(added, [
            { op: 'test', path, value },
            { op: 'remove', path },
          ]),
        ).toEqual({ list });
      }),
      seeded(),
    );
  });
});

it('names unknown fields of operations', () => {
  expect(unknownOperationFields([{ op: 'add', value: 1 }, { valeu: 1 }])).toEqual([
    'json patch unknown field "[1].valeu"',
  ]);
});

describe('a long list', () => {
  const long = () => Array.from({ length: 2 * CHUNK_LENGTH + 3 }, (_, index) => index);

  it('changes as a short one does', () => {
    const place = fc.oneof(fc.nat(2 * CHUNK_LENGTH - 40), fc.constantFrom(0, CHUNK_LENGTH - 1, CHUNK_LENGTH));
    const change = fc.tuple(
      fc.constantFrom('add', 'append', 'remove', 'replace', 'move', 'test', 'copy'),
      place,
      place,
    );
    fc.assert(
      fc.property(fc.array(change, { maxLength: 30, size: 'max' }), (changes) => {
        const expected: Record<string, { list: number[] }> = { in: { list: long() } };
        const { list } = expected.in;
        const patch = changes.map(([op, at, other]) => {
          const path = `/in/list/${at}`;
          if (op === 'test') return { op, path: '/in', value: deepCopy(expected.in) };
          if (op === 'copy') expected.copy = deepCopy(expected.in);
          else if (op === 'append') list.push(other);
          else if (op === 'move') list.splice(other, 0, ...list.splice(at, 1));
          else list.splice(at, op === 'add' ? 0 : 1, ...(op === 'remove' ? [] : [other]));
          if (op === 'copy') return { op, from: '/in', path: '/copy' };
          if (op === 'append') return { op: 'add', path: '/in/list/-', value: other };
          return op === 'move' ? { op, from: path, path: `/in/list/${other}` } : { op, path, value: other };
        });
        expect(JSON.stringify(applyJsonPatch({ in: { list: long() } }, patch))).toBe(JSON.stringify(expected));
      }),
      seeded(50),
    );
  });

  it('is not moved for each insert at its head', () => {
    const { splice } = Array.prototype;
    let moved = 0;
    Array.prototype.splice = function (...args) {
      moved += this.length;
      return splice.apply(this, args);
    };
    try {
      applyJsonPatch(
        { list: Array(100 * CHUNK_LENGTH).fill(0) },
        Array(100).fill({ op: 'add', path: '/list/0', value: 1 }),
      );
    } finally {
      Array.prototype.splice = splice;
    }
    expect(moved).toBeLessThan(100 * 2 * CHUNK_LENGTH);
  });
});
