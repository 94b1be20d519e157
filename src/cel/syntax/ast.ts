import { ERROR, type Type } from '../types.ts';
import type { Value } from '../values/value.ts';

interface Node {
  /** Where errors about this node point, in UTF-16 units. */
  readonly offset: number;
  /** Set by the checker. */
  type: Type;
  /** How many operators, selections and method calls are stacked here; the parser limits it. */
  nesting: number;
}

export interface Literal extends Node {
  readonly kind: 'literal';
  readonly value: Value;
}

export interface Identifier extends Node {
  readonly kind: 'identifier';
  readonly name: string;
}

export interface Select extends Node {
  readonly kind: 'select';
  readonly operand: Expr;
  readonly field: string;
  /** `a.b`, `a.?b` or `has(a.b)`. */
  readonly mode: 'value' | 'optional' | 'presence';
}

export interface Call extends Node {
  readonly kind: 'call';
  readonly name: string;
  /** The receiver of a method is its first argument. */
  readonly isMethod: boolean;
  readonly args: readonly Expr[];
}

export interface Item {
  readonly value: Expr;
  readonly optional: boolean;
}

export interface ListLiteral extends Node {
  readonly kind: 'list';
  readonly items: readonly Item[];
}

export interface MapLiteral extends Node {
  readonly kind: 'map';
  readonly entries: readonly (Item & { readonly key: Expr })[];
}

/** `Name{field: value}` */
export interface Message extends Node {
  readonly kind: 'message';
  readonly name: string;
  readonly fields: readonly (Item & { readonly name: string; readonly offset: number })[];
}

/** The loop that every macro expands to. */
export interface Comprehension extends Node {
  readonly kind: 'comprehension';
  readonly range: Expr;
  /** One name takes items or keys; two take an index or key, and its value. */
  readonly variables: readonly string[];
  readonly accumulator: string;
  readonly initial: Expr;
  readonly condition: Expr;
  readonly step: Expr;
  readonly result: Expr;
}

export type Expr = Literal | Identifier | Select | Call | ListLiteral | MapLiteral | Message | Comprehension;

/** No user can spell this name. */
export const ACCUMULATOR = '@result';

export const at = (offset: number): Node => ({ offset, type: ERROR, nesting: 0 });

export const literal = (offset: number, value: Value): Literal => ({ kind: 'literal', value, ...at(offset) });

export const identifier = (offset: number, name: string): Identifier => ({ kind: 'identifier', name, ...at(offset) });

export function call(offset: number, name: string, args: readonly Expr[], isMethod = false): Call {
  return { kind: 'call', name, isMethod, args, ...at(offset) };
}

export function children(expr: Expr): readonly Expr[] {
  switch (expr.kind) {
    case 'select':
      return [expr.operand];
    case 'call':
      return expr.args;
    case 'list':
      return expr.items.map((item) => item.value);
    case 'map':
      return expr.entries.flatMap((entry) => [entry.key, entry.value]);
    case 'message':
      return expr.fields.map((field) => field.value);
    case 'comprehension':
      return [expr.range, expr.initial, expr.condition, expr.step, expr.result];
    default:
      return [];
  }
}

/** The argument that the parser or an overload's signature guarantees. */
export function argument(expr: Call, index: number): Expr {
  const found = expr.args[index];
  if (!found) throw new Error(`${expr.name} has no argument ${index}`);
  return found;
}

/** `a.b.c` as text, if the expression is no more than that. */
export function dottedName(expr: Expr): string | undefined {
  if (expr.kind === 'identifier') return expr.name;
  if (expr.kind !== 'select' || expr.mode !== 'value') return undefined;
  const prefix = dottedName(expr.operand);
  return prefix === undefined ? undefined : `${prefix}.${expr.field}`;
}
