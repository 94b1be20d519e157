// The JSONPath of a printer column, and the cell that it makes of an object.
import assert from 'node:assert/strict';
import { columnsOf } from '../../../src/crds/serving/columns.ts';
import { stringify } from '../../../src/machinery/json/stringify.ts';
import { mutateText, words } from '../mutate.ts';

const MOST = 5000;
const TOKENS = [...words('. .. .* [ ] [*] [0] [?( )] @ $ { } , : - \' " \\ == < ! *, 0, .a .items'), ' '];
const NAMES = words('a a b items items spec name type a\\.b __proto__ length *');
const LITERALS = words('1 -1 1.5 .5 true false "a" \'Ready\' "\\"" 9007199254740993');

const item = (name) => ({ name, type: 'Ready', a: 1, b: 1.5, items: [1, 'a', null, true, [2], { a: 2n ** 60n }] });
const wrapped = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, 'a');
const SMALL = { ...item('2020-01-01T00:00:00Z'), a: [item('a'), item('')], spec: { items: [item('b')], 'a.b': null } };
/** Each could be stored. */
const OBJECTS = {
  small: SMALL,
  'deep maps': wrapped(990, (a) => ({ a })),
  'deep lists': { a: wrapped(990, (inner) => [inner]) },
  'deep and wide': wrapped(490, (inner) => ({ a: [inner], items: Array(100).fill(0) })),
  'a long list': { a: Array(300_000).fill(0), items: Array(5000).fill(item('a')) },
  'a wide map': { a: Object.fromEntries(Array.from({ length: 50_000 }, (_, index) => [`k${index}`, { a: 1 }])) },
  'a long text': { a: ['a'.repeat(500_000)], name: '1'.repeat(500_000) },
};

function step(random, depth) {
  const number = () => random.pick(['', ...words('0 0 1 2 -1 -2 7 99999999999999999999')]);
  const index = () =>
    random.either(
      () => '*',
      () => number() || '0',
      () => [number(), number(), ...random.some(1, number)].join(':'),
      () => `'${random.pick(NAMES)}'`,
    );
  const operand = () => (random.oneIn(2) || depth > 1 ? random.pick(LITERALS) : `@${path(random, depth + 1)}`);
  const comparison = () => random.pick(words('== == != < <= > >= =')) + operand();
  return random.either(
    () => `.${random.pick(NAMES)}`,
    () => `.${random.pick(NAMES)}`,
    () => `..${random.pick([...NAMES, ''])}`,
    () => `.${random.pick(NAMES)}[${[index(), ...random.some(random.below(3), index)]}]`,
    () => `.${random.pick(NAMES)}[?(@${depth > 1 ? '' : path(random, depth + 1)}${random.some(1, comparison)})]`,
  );
}

const path = (random, depth = 0) => step(random, depth) + random.some(2 - depth, () => step(random, depth)).join('');

function repetitive(random) {
  const count = random.size(1000);
  return random.either(
    () => step(random, 1).repeat(count),
    () => `.a[${Array(count).fill(random.pick(words("* 0 0:1 '.' '*' '..a'")))}]`.repeat(random.size(8)),
    () => `.a${random.pick(words('[?(@ [\' }{ [?(@.. [?("'))}`.repeat(count) + random.pick([')]', "']"]).repeat(count),
    () => `${path(random)}${'.. '.repeat(count)}`,
  );
}

export const start = () => ({
  draw(random) {
    const valid = random.oneIn(20) ? repetitive(random) : path(random);
    return {
      jsonPath: random.oneIn(2) ? valid : mutateText(random, valid, TOKENS, MOST),
      type: random.pick(words('string string integer number boolean date')),
      object: random.oneIn(100) ? random.pick(Object.keys(OBJECTS)) : 'small',
    };
  },
  run({ jsonPath, type, object }) {
    const [, column] = columnsOf([{ name: 'a', type, jsonPath }]);
    if (!column) return false;
    const cell = column.cell(OBJECTS[object]);
    assert.ok(cell === null || typeof cell !== 'object');
    stringify(cell);
    return true;
  },
});
