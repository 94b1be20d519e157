import { expect, test } from 'vitest';
import { fieldReferenceProblem } from './field-reference.ts';

test.each([
  ['spec.validations[0].expression', undefined],
  ["spec..a['b'][1:2,*][?(@.c == 1)]", undefined],
  ['spec.a/../x', "unrecognized character in action: U+002F '/'"],
  ['spec[0', 'unterminated array'],
  ['spec[x]', 'invalid array index x'],
  ['spec....a', 'invalid multiple recursive descent'],
  ['-spec', 'cannot parse number -'],
  ['"spec', 'unterminated quoted string'],
  ['spec\n.a', 'unclosed action'],
])('%j', (reference, problem) => expect(fieldReferenceProblem(reference)).toBe(problem));
