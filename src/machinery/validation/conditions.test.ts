import { expect, test } from 'vitest';
import { Check } from './check.ts';
import { checkConditions } from './conditions.ts';

test.each([
  [false, ['[0].status Unsupported value', '[1].type Duplicate value']],
  [true, ['[0].status Required value', '[1] Duplicate value']],
])('with declarative checks %s, a missing status and a repeated type are reported so', (isDeclarative, causes) => {
  const condition = { type: 'A', status: 'True', reason: 'B', message: '', lastTransitionTime: '2020-01-01T00:00:00Z' };
  const check = Check.root();
  checkConditions([{ ...condition, status: '' }, condition], check, { has: () => isDeclarative });
  expect(check.causes.map(({ field, message }) => `${field} ${message.split(':')[0]}`)).toEqual(causes);
});
