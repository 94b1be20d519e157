import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { seeded } from '../../../test/support/property.ts';
import { kubernetesEnvironments } from '../kubernetes.ts';
import { Abandoned, Issues } from './issues.ts';
import { parse } from './parser.ts';

const environment = kubernetesEnvironments().forNew;
const SEEDED = seeded(500);

/** The tree as nested arrays, or the text of the errors. */
function read(source) {
  const issues = new Issues(source);
  const shape = (expr) => {
    if (expr.kind === 'call') return [expr.name, ...expr.args.map(shape)];
    if (expr.kind === 'select') return ['.', shape(expr.operand), expr.field];
    if (expr.kind === 'list') return ['[]', ...expr.items.map((item) => shape(item.value))];
    return expr.kind === 'identifier' ? [expr.name] : { literal: expr.value };
  };
  try {
    const expr = parse(source, new Map(), issues);
    if (issues.count === 0) return shape(expr);
  } catch (error) {
    if (!(error instanceof Abandoned)) throw error;
  }
  return issues.toString();
}

const PRECEDENCE = { '||': 1, '&&': 2, '==': 3, '<': 3, '+': 4, '-': 4, '*': 5, '%': 5 };
const MEMBER = 7;

/** A tree, with its text written with no more parentheses than the grammar needs. */
const { written } = fc.letrec((tie) => {
  const inner = tie('written');
  const within = (part, precedence) => (part.precedence < precedence ? `(${part.text})` : part.text);
  const leaf = (text, tree) => ({ text, tree, precedence: MEMBER });
  return {
    written: fc.oneof(
      { maxDepth: 5 },
      fc.constantFrom('a', 'b1', '_c', 'index', 'r').map((name) => leaf(name, [name])),
      fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map((value) => leaf(String(value), { literal: value })),
      fc.string({ unit: 'binary' }).map((value) => leaf(JSON.stringify(value), { literal: value })),
      fc
        .array(inner, { maxLength: 3 })
        .map((items) => leaf(`[${items.map((item) => item.text)}]`, ['[]', ...items.map((item) => item.tree)])),
      inner.map((a) => leaf(`${within(a, MEMBER)}.field`, ['.', a.tree, 'field'])),
      fc.tuple(inner, inner).map(([a, b]) => leaf(`${within(a, MEMBER)}.f(${b.text})`, ['f', a.tree, b.tree])),
      fc.tuple(inner, inner).map(([a, b]) => leaf(`${within(a, MEMBER)}[${b.text}]`, ['_[_]', a.tree, b.tree])),
      inner.map((a) => ({ text: `!${within(a, MEMBER)}`, tree: ['!_', a.tree], precedence: 6 })),
      fc.tuple(inner, fc.constantFrom(...Object.keys(PRECEDENCE)), inner).map(([a, operator, b]) => {
        const precedence = PRECEDENCE[operator];
        // Chains of && and || are balanced, so only parentheses pin their shape.
        const text = `${within(a, precedence + Number(precedence < 3))} ${operator} // note\n${within(b, precedence + 1)}`;
        return { text, tree: [`_${operator}_`, a.tree, b.tree], precedence };
      }),
      fc.tuple(inner, inner, inner).map(([a, b, c]) => ({
        text: `${within(a, 1)} ? ${within(b, 1)} : ${c.text}`,
        tree: ['_?_:_', a.tree, b.tree, c.tree],
        precedence: 0,
      })),
    ),
  };
});

describe('the parser', () => {
  it('reads back any tree that is written out', () => {
    fc.assert(
      fc.property(written, ({ text, tree }) => void expect(read(text)).toEqual(tree)),
      SEEDED,
    );
  });

  it('answers damaged text with a program or with errors', () => {
    const damage = fc.constantFrom(...'()[]{}.,:?!-=&"\'`\\\n😁', '', ' in ', '.all(', 'has(');
    const answers = ({ text }, place, length, inserted) => {
      const at = place % text.length;
      const outcome = environment.compile(text.slice(0, at) + inserted + text.slice(at + length));
      return outcome.ok || /^ERROR: <input>:\d+:\d+: /.test(outcome.error);
    };
    fc.assert(fc.property(written, fc.nat(), fc.nat(3), damage, answers), SEEDED);
  });

  it.each([
    [
      'a | b',
      "1:3: Syntax error: token recognition error at: '| '",
      "1:5: Syntax error: extraneous input 'b' expecting <EOF>",
    ],
    ['f(a', "1:4: Syntax error: missing ')' at '<EOF>'"],
    ['{a}', "1:3: Syntax error: mismatched input '}' expecting ':'"],
    ['a.f(x. == 2)', "1:8: Syntax error: no viable alternative at input '. =='"],
    ['a.true', "1:3: Syntax error: mismatched input 'true' expecting IDENTIFIER"],
    ['1 +\n  while', '2:3: reserved identifier: while'],
    ['9223372036854775808', '1:1: invalid int literal'],
    ['"\\ud800"', '1:1: invalid unicode code point'],
  ])('explains %j', (source, ...errors) => {
    expect(read(source).match(/(?<=^ERROR: <input>:).*/gm)).toEqual(errors);
  });

  it('points at the error under wide characters', () => {
    expect(read("'é😁' + if")).toBe("ERROR: <input>:1:8: reserved identifier: if\n | 'é😁' + if\n | .．．....^");
  });

  it.each([
    [(n) => `${'('.repeat(n)}1${')'.repeat(n)}`, 249, 'expression recursion limit exceeded: 250'],
    [(n) => `${'1+('.repeat(n)}1${')'.repeat(n)}`, 124, 'expression recursion limit exceeded: 250'],
    [(n) => `1${'+1'.repeat(n)}`, 250, 'max recursion depth exceeded'],
    [(n) => 'a'.repeat(n), 100_000, 'expression code point size exceeds limit: size: 100001, limit 100000'],
  ])('has limit %#', (write, most, message) => {
    expect(read(write(most))).toBeTypeOf('object');
    expect(read(write(most + 1))).toBe(`ERROR: <input>:-1:0: ${message}`);
  });
});
