import { expect, it } from 'vitest';
import { compileRule, schemaOf } from '../fixtures.ts';
import { kubernetesEnvironments } from '../kubernetes.ts';
import { jsonValue } from '../schema/json-value.ts';

const environment = kubernetesEnvironments().forNew;
const integer = { type: 'integer' };
const text = { type: 'string', maxLength: 30 };
const schema = schemaOf({
  type: 'object',
  properties: {
    i: integer,
    b: { type: 'boolean' },
    s: text,
    e: { type: 'string', enum: ['a', 'bcdefghijklmnop'] },
    o: { type: 'object', properties: { x: integer, y: integer } },
    m: { type: 'object', maxProperties: 5, additionalProperties: text },
    l: { type: 'array', maxItems: 7, items: integer },
    ls: { type: 'array', maxItems: 7, items: text },
  },
});
const self = {
  i: 3,
  b: true,
  s: 'hello wörld😁 again',
  e: 'a',
  o: { x: 1 },
  m: { a: 'x', b: 'y' },
  l: [1, 2, 3],
  ls: ['aaaaaaaaaaaaa', 'bb'],
};

// The expression, and the estimated and actual cost that kube-apiserver 1.34 gives it.
it.each([
  ['self.i + 1', 3, 3],
  ['self.s + self.s', 28, 8],
  ["self.s != 'abc'", 3, 3],
  ['has(self.o.x)', 2, 2],
  ['has(self.?o.y)', 2, 1],
  ['self.?o.?y.orValue(3)', 4, 2],
  ["self.?s.optMap(x, x + 'a').value()", 2 ** 64 / 10, 11],
  ['self.m[self.e]', 5, 4],
  ['self.b ? self.s : self.e', 4, 3],
  ['(self.b ? self.o : self.o).x', 5, 4],
  ["self.s in ['a', 'b']", 14, 2],
  ['self.s in self.ls', 11, 6],
  ['self.l.all(x, x > 0)', 38, 18],
  ['self.l.exists(x, x == 2)', 38, 18],
  ['self.l.exists_one(x, x == 2)', 25, 12],
  ['self.l.map(x, x > 1, x * 2)', 125, 37],
  ['self.m.transformMap(k, v, v + k)', 118, 15],
  ["self.ls.map(x, x + 'a').all(y, y.contains('a'))", 224, 44],
  ['dyn(self.s) + dyn(self.s)', 30, 7],
  ["self.s.matches('^[a-z]+$')", 28, 6],
  ["self.s.startsWith('hello')", 3, 4],
  ["self.s.replace('l', 'LLL').contains('abc')", 62, 9],
  ["self.s.split('l', 2).all(x, x.size() > 0)", 39, 19],
  ["self.ls.join(', ')", 88, 6],
  ['self.ls.isSorted()', 93, 3],
  ['sets.equivalent(self.l, self.l)', 103, 23],
  ["cidr('2001:db8::/64').containsCIDR('2001:db8::/96')", 11, 8],
  ['format.dns1123Label().validate(self.s).value()', 388, 20],
])('%s', (rule, estimated, actual) => {
  const program = compileRule(environment, rule, schema);
  expect([program.estimatedCost, program.run({ self: jsonValue(self, schema) }).cost]).toEqual([estimated, actual]);
});

it('keeps counting after a call whose argument has the wrong type', () => {
  const costly = 'lists.range(2000).distinct().size() > 0';
  const program = compileRule(kubernetesEnvironments().forStored, `[1].flatten(dyn('a')) == [] || ${costly}`);
  expect(program.run()).toMatchObject({ ok: false, overLimit: true });
  expect(program.run().cost).toBeGreaterThan(1_000_000);
});
