import type { ValidationRule } from '#catalog/types/apiextensions.v1.ts';
import {
  BOOL,
  DYN,
  type Environment,
  optionalOf,
  type Program,
  STRING,
  sameType,
  schemaType,
  type Type,
} from '../../cel/index.ts';
import type { Schema } from '../../machinery/schema/schema.ts';

export interface CompiledRule {
  readonly rule: ValidationRule;
  /** A text is why it does not compile. */
  readonly program: Program | string;
  readonly message: Program | string | undefined;
}

/** `environmentFor` chooses by an expression's text, since one that is already stored may use more. */
export function compileRule(
  schema: Schema,
  rule: ValidationRule,
  environmentFor: (source: string) => Environment,
): CompiledRule {
  const self = schemaType(schema) ?? DYN;
  const variables = { self, oldSelf: rule.optionalOldSelf ? optionalOf(self) : self };

  function compile(source: string, type: Type, wrongType: string, prefix: string): Program | string {
    const result = environmentFor(source).compile(source, variables);
    if (result.type && !sameType(result.type, type)) return wrongType;
    if (result.ok) return result;
    return `${result.stage === 'compilation' ? prefix : prefix || 'program '}${result.stage} failed: ${result.error}`;
  }

  const program = compile(rule.rule, BOOL, 'cel expression must evaluate to a bool', '');
  const message =
    typeof program !== 'string' && rule.messageExpression
      ? compile(rule.messageExpression, STRING, 'messageExpression must evaluate to a string', 'messageExpression ')
      : undefined;
  return { rule, program, message };
}
