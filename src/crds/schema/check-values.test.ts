import { expect, test } from 'vitest';
import { withoutLiterals } from '../../machinery/codec/decode.ts';
import { parseJson } from '../../machinery/json/parse.ts';
import { finish } from '../../machinery/steps/steps.ts';
import { Check } from '../../machinery/validation/check.ts';
import { featuresOf } from '../../releases/features.ts';
import { checkValues } from './check-values.ts';
import { Patterns } from './patterns.ts';

const setting = { patterns: new Patterns(), features: featuresOf('1.34', {}) };

function problems(schema, text) {
  const check = Check.root();
  const sent = parseJson(`{"a":${text}}`, { wholeFloats: true }).value;
  finish(checkValues({ properties: { a: schema } }, withoutLiterals(sent), undefined, check, setting, sent));
  return check.causes.map(({ message }) => message);
}

test.each([
  [{ type: 'integer' }, '2.0', []],
  [{ type: 'integer' }, '1.5', ['must be of type integer: "number"']],
  [{ type: 'integer', minimum: 0.5 }, '0', []],
  [{ type: 'number', minimum: 0.5 }, '0.0', ['greater than or equal to 0.5']],
  [{ type: 'number', multipleOf: 0.1 }, '0.3', []],
  [{ type: 'number', multipleOf: 0.1 }, '3.0', []],
  [{ type: 'number', multipleOf: 0.1 }, '3', ['must be positive: 0']],
  [{ type: 'number', maximum: 1e6 }, '1000001', ['1000001: a in body should be less than or equal to 1000000']],
  [{ type: 'number', maximum: 1e6 }, '1000000.5', ['1.0000005e+06: a in body should be less than or equal to 1e+06']],
  [{ type: 'integer', maximum: 2n ** 53n }, '9007199254740993', ['less than or equal to 9007199254740992']],
  [{ type: 'integer', maximum: 2 ** 63 }, '1', []],
  [{ type: 'string', format: 'k8s-short-name' }, '"Not.Short"', []],
  [{ type: 'string', format: 'ipv6' }, '"00001::"', ['must be of type ipv6']],
  [{ type: 'string', pattern: '^\\p{Letter}\\p{decimal_number}\\pl$' }, '"é1a"', []],
  [{ type: 'string', pattern: '^\\P{Letter}\\Q\\p{Letter}\\E$' }, '"1\\\\p{Letter}"', []],
  [{ anyOf: [{ type: 'integer' }, { type: 'string' }] }, '0.5', ['at least one schema', 'must be of type integer']],
  [
    { oneOf: [{ required: ['b'] }, { required: ['c'], properties: { d: { type: 'string' } } }] },
    '{"d":""}',
    ['Found none valid', 'Required value'],
  ],
])('case %#', (schema, text, expected) =>
  expect(problems(schema, text)).toEqual(expected.map((each) => expect.stringContaining(each))),
);

test.each([
  ...['a@b', 'A B <a@b>', '"A, B" <a@b> (c)', 'a@b (x (y))', 'a@[::1]', 'g: a@b;'].map((text) => [text, true]),
  ...['a b@c', 'a..b@c', 'A, B <a@b>', 'a@[1]', 'g:;', 'g: a@b, c@d;', `${'a '.repeat(499)}@`].map((text) => [
    text,
    false,
  ]),
])('email %#', (text, isValid) =>
  expect(problems({ type: 'string', format: 'email' }, JSON.stringify(text)).length === 0).toBe(isValid),
);
