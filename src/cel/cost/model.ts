import type { Meter } from '../run/meter.ts';
import type { Expr } from '../syntax/ast.ts';
import { sizeOf, type Value } from '../values/value.ts';

/** Estimates stop growing here, where Kubernetes' 64 bits end. */
export const UNBOUNDED = 2 ** 64;

export const LIST_COST = 10;
export const MAP_COST = 30;
export const MESSAGE_COST = 40;

export interface Size {
  readonly min: number;
  readonly max: number;
}

export const UNKNOWN_SIZE: Size = { min: 0, max: UNBOUNDED };

export const exactly = (size: number): Size => ({ min: size, max: size });
export const upTo = (max: number): Size => ({ min: 0, max: Math.min(max, UNBOUNDED) });

/** What is known of an argument before there is data. */
export interface Operand extends Size {
  readonly expr: Expr;
  readonly isKnown: boolean;
  /** The size of each item, if this is a list. */
  readonly item: Size;
}

export interface Estimate {
  readonly cost: number;
  /** The size of the result. */
  readonly size?: Size;
}

/** The price of a call, apart from its arguments. A receiver is the first argument. */
export interface Cost {
  estimate(first: Operand, second: Operand, third: Operand): Estimate;
  /** Charged before the call. */
  actual?(first: Value, second: Value, meter: Meter): number;
  /** Charged after it. */
  ofResult?(result: Value): number;
  /** The call costs 1 if its overload is only chosen at run time, as with most of CEL's own functions. */
  readonly needsStaticTypes?: boolean;
}

/** The cost of reading this many characters. */
export const traversal = (size: number, passes = 1): number => Math.ceil(size * passes * 0.1);

export const regexCost = (textSize: number, patternSize: number): number =>
  traversal(Math.min(textSize + 1, UNBOUNDED)) * Math.ceil(patternSize * 0.25);

export const fixedCost = (cost: number): Cost => ({ estimate: () => ({ cost }), actual: () => cost });

/** A cost that is the same function of its arguments' sizes, estimated or real. */
export function costBySize(
  cost: (first: number, second: number) => number,
  size?: (first: Operand, second: Operand, third: Operand) => Size,
): Cost {
  return {
    estimate: (first, second, third) => ({ cost: cost(first.max, second.max), size: size?.(first, second, third) }),
    actual: (first, second) => cost(sizeOf(first), sizeOf(second)),
  };
}

export const whenStatic = (cost: Cost): Cost => ({ ...cost, needsStaticTypes: true });

/** Reads its first argument once. */
export const SCAN: Cost = costBySize((size) => traversal(size));

/** Reads its first argument once, and gives something no larger. */
export const SCAN_AND_COPY: Cost = costBySize(
  (size) => traversal(size),
  (text) => text,
);
