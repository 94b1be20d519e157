import { type Cost, SCAN } from '../cost/model.ts';
import type { Meter } from '../run/meter.ts';
import type { Call } from '../syntax/ast.ts';
import type { Issues } from '../syntax/issues.ts';
import type { Macros } from '../syntax/macros.ts';
import type { Type } from '../types.ts';
import type { CelError, Result, Value } from '../values/value.ts';

/** Takes the arguments, and after them the meter. */
export type Implementation = (...args: (Value | Meter)[]) => Result;

interface Traits {
  /** Without one, a call costs 1. */
  readonly cost?: Cost;
  /** The error when dynamic arguments fit no overload, if not the usual one that lists their types. */
  readonly mismatch?: (name: string, first: Value) => CelError;
  /** Any list will do at run time: the function judges the items itself. */
  readonly ignoresItemTypes?: boolean;
  /** It gives its text to a parser of ours, which is far slower than the cost suggests. */
  readonly parsesText?: boolean;
  /** Looks at literal arguments when the expression is compiled. */
  readonly validate?: (call: Call, issues: Issues, meter: Meter) => void;
  /** Does once what depends only on a constant second argument. An error fails the compilation. */
  readonly prepare?: (second: Value, meter: Meter) => Implementation | CelError;
  /** A call with a constant argument is made when the expression is compiled, and then costs nothing. */
  readonly foldsConstants?: boolean;
}

export interface Overload extends Traits {
  readonly name: string;
  /** The receiver of a method is its first parameter. */
  readonly isMethod: boolean;
  readonly parameters: readonly Type[];
  readonly result: Type;
  /** Absent for the operators that decide for themselves which arguments to evaluate. */
  readonly run?: Implementation;
}

/** The checker adds every overload that the arguments' types allow. */
export interface CheckedCall extends Call {
  readonly overloads: readonly Overload[];
}

export const overloadsOf = (call: Call): readonly Overload[] => (call as CheckedCall).overloads;

/** The traits of a function that reads a value from text. */
export const PARSER: Traits = { cost: SCAN, parsesText: true };

/** A type whose values are written as `Name{field: value}`. */
export interface MessageType {
  readonly type: Type;
  create(fields: ReadonlyMap<string, Value>): Result;
}

export interface Library {
  readonly overloads: readonly Overload[];
  readonly macros?: Macros;
  /** Types that expressions may name, as in `type(x) == net.IP`. */
  readonly types?: readonly Type[];
  message?(name: string): MessageType | undefined;
}

type Arguments<P extends readonly Type[]> = {
  -readonly [K in keyof P]: P[K] extends Type<infer V> ? V & Value : never;
};

/** Declares `name(a, b)`. The name may have dots. */
export function func<const P extends readonly Type[]>(
  name: string,
  parameters: P,
  result: Type,
  run: ((...args: [...Arguments<P>, Meter]) => Result) | undefined,
  traits: Traits = {},
): Overload {
  // The planner calls it only with arguments that it has matched against `parameters`.
  return { name, isMethod: false, parameters, result, run: run as Implementation | undefined, ...traits };
}

/** Declares `a.name(b)`. */
export const method: typeof func = (...args) => ({ ...func(...args), isMethod: true });
