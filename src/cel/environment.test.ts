import { describe, expect, it, vi } from 'vitest';
import { compileRule } from './fixtures.ts';
import {
  BOOL,
  DYN,
  fixedCost,
  formatType,
  INT,
  jsonValue,
  kubernetesEnvironments,
  method,
  objectType,
  STRING,
  ValueObject,
} from './index.ts';

const { forNew, forStored } = kubernetesEnvironments();

describe('compiling', () => {
  it('shows each error with its line and a caret', () => {
    expect(forNew.compile('size == "one"', { size: INT })).toMatchObject({
      stage: 'compilation',
      error: `ERROR: <input>:1:6: found no matching overload for '_==_' applied to '(int, string)'\n | size == "one"\n | .....^`,
    });
  });

  it.each([
    ['nothing(1)', "1:8: undeclared reference to 'nothing' (in container '')"],
    ['(1).a', "1:4: type 'int' does not support field selection"],
    ["'a'.startsWith(1)", "1:15: found no matching overload for 'startsWith' applied to 'string.(int)'"],
    ['1 && true', "1:1: expected type 'bool' but found 'int'"],
    ["[1, 'a']", "1:5: expected type 'int' but found 'string'"],
    ["{1: 1, 'a': 2}", "1:8: expected type 'int' but found 'string'"],
    ['[?1]', "1:3: expected type 'optional_type(int)' but found 'int'"],
    ['true.all(x, x)', "1:1: expression of type 'bool' cannot be range of a comprehension"],
    ['[].all(a, a, true)', '1:11: duplicate variable name: a'],
    ['has(a)', '1:5: invalid argument to has() macro'],
    ["'a'.matches('(')", '1:13: invalid matches argument'],
    ["duration('1x')", '1:10: invalid duration argument'],
    ["timestamp('x')", '1:11: invalid timestamp argument'],
    [
      "'%d'.format(['a'])",
      '1:14: error during formatting: decimal clause can only be used on integers, was given string',
    ],
    ["'%d'.format([1, 2])", '1:12: too many arguments supplied to string.format (expected 1, got 2)'],
  ])('refuses %s', (source, error) => {
    expect(forNew.compile(source).error).toContain(`ERROR: <input>:${error}`);
  });

  it('refuses a constant that cannot be worked out', () => {
    const error = "type conversion error from 'string' to 'int'";
    expect(forNew.compile("int('a')")).toEqual({ ok: false, stage: 'instantiation', error, type: INT });
  });

  it.each([
    ['[1].map(x, [string(x)])', 'list(list(string))'],
    ["{'a': 1}.?a", 'optional_type(int)'],
    ['[]', 'list(dyn)'],
    ['1 < 1.5', 'bool'],
  ])('types %s', (source, type) => {
    expect(formatType(forNew.compile(source).type)).toBe(type);
  });

  it('knows which variables are used', () => {
    const program = compileRule(forNew, '[self].all(oldSelf, oldSelf == 1)');
    expect([program.uses('self'), program.uses('oldSelf')]).toEqual([true, false]);
  });

  it('keeps the newest library from new expressions', () => {
    expect([forNew, forStored].map((environment) => environment.compile('[1].reverse()').ok)).toEqual([false, true]);
  });
});

describe('running', () => {
  it('computes a lazy variable once, and only if it is read', () => {
    const [a, b] = [vi.fn(() => null), vi.fn(() => 1n)];
    const program = forNew.compile('a == null && a == null || b == 1', { a: DYN, b: INT });
    expect(program.run({ a, b }).value).toBe(true);
    expect([a.mock.calls.length, b.mock.calls.length]).toEqual([1, 0]);
  });

  it('takes types and functions from outside', () => {
    const GUARD = objectType('test.Guard');
    class Guard extends ValueObject {
      type = GUARD;
      equals = (other) => other === this;
    }
    const allows = method('allows', [GUARD, STRING], BOOL, (_, verb) => verb === 'get', { cost: fixedCost(500) });
    const program = forNew.extend({ overloads: [allows] }).compile("guard.allows('get')", { guard: GUARD });
    expect(program.estimatedCost).toBe(501);
    expect(program.run({ guard: new Guard() })).toEqual({ ok: true, value: true, cost: 501 });
    expect(forNew.compile("guard.allows('get')", { guard: GUARD }).ok).toBe(false);
  });

  it('stops when the cost passes the limit, whatever else is true', () => {
    const program = compileRule(forNew, 'self.all(x, x > 0) || true');
    const self = jsonValue([1, 2, 3]);
    expect(program.run({ self }, 17).ok).toBe(true);
    const error = 'operation cancelled: actual cost limit exceeded';
    expect(program.run({ self }, 16)).toEqual({ ok: false, error, overLimit: true, cost: 17 });
  });
});

describe('work that Kubernetes prices too low', () => {
  const nest = (open, core, close, depth) => open.repeat(depth) + core + close.repeat(depth);

  it.each([
    ['doubling a list', `[[1]]${'.map(x, x + x)'.repeat(60)}`],
    ['doubling dynamic text', `['a']${'.map(x, dyn(x) + dyn(x))'.repeat(60)}`],
    ['comparing a shared tree', `[dyn(1)]${'.map(x, dyn([x, x]))'.repeat(60)}.all(x, x == x)`],
    ['comparing a deep value', `[dyn(1)]${`.map(x, dyn(${nest('[', 'x', ']', 100)}))`.repeat(11)}.all(x, x == x)`],
    ['loops that cost nothing', '[lists.range(2000)].all(l, l.all(a, l.exists_one(b, false) || true))'],
    ['a long range', 'lists.range(1000000000000)'],
    ['a wide number', "'%.999999999f'.format([1.0])"],
    ['a pattern that reads ahead', "lists.range(2000).map(i, 'a').join().findAll('a*b|a')"],
  ])('is stopped: %s', (_, rule) => {
    expect(compileRule(forStored, rule).run({}, 50_000).overLimit).toBe(true);
  });

  it.each([
    ['doubling a type', `[1]${'.map(x, {x: x})'.repeat(60)}`],
    ['a deep type', `[1]${`.map(x, ${nest('[', 'x', ']', 200)})`.repeat(20)}`],
    ['doubling a macro', `optional.of(1)${'.optMap(x, x)'.repeat(60)}`],
    ['a huge pattern', `''.matches('${'(a{1000})'.repeat(1000)}')`],
  ])('is refused: %s', (_, rule) => {
    expect(forNew.compile(rule).error).toBe('ERROR: <input>:-1:0: expression is too complex to compile');
  });

  it('has stack enough for the deepest expression', () => {
    expect(compileRule(forNew, nest('[1].all(x, false || true && ', 'true', ')', 248)).run().value).toBe(true);
  });
});
