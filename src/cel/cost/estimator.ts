import { overloadsOf } from '../library/declaration.ts';
import { type Call, type Comprehension, type Expr, literal, type Select } from '../syntax/ast.ts';
import { isOptional, parameterOf, type Type } from '../types.ts';
import { sizeOf } from '../values/value.ts';
import {
  exactly,
  LIST_COST,
  MAP_COST,
  MESSAGE_COST,
  type Operand,
  type Size,
  UNBOUNDED,
  UNKNOWN_SIZE,
  upTo,
} from './model.ts';

/** The node of the root type that a value comes from: 'lost' once a step led nowhere, undefined before any step. */
type Origin = Type | 'lost' | undefined;

/** The sizes of the keys and values of a list or map that the expression itself builds. */
interface Contents {
  readonly key: Size;
  readonly value: Size;
}

interface Facts {
  readonly cost: number;
  readonly origin?: Origin;
  readonly size?: Size;
  readonly contents?: Contents;
}

const NOTHING: Facts = { cost: 0 };
const ABSENT: Operand = { ...exactly(0), expr: literal(0, null), isKnown: false, item: UNKNOWN_SIZE };

const union = (a: Size, b: Size): Size => ({ min: Math.min(a.min, b.min), max: Math.max(a.max, b.max) });
const totalCost = (parts: readonly Facts[]): number => parts.reduce((sum, part) => sum + part.cost, 0);

function sizeOfAny(parts: readonly Facts[]): Size {
  return parts.length === 0 ? exactly(0) : parts.map((part) => part.size ?? UNKNOWN_SIZE).reduce(union);
}

function contentsOfEither({ contents: a }: Facts, { contents: b }: Facts): Contents | undefined {
  return a && b && { key: union(a.key, b.key), value: union(a.value, b.value) };
}

function isScalar(type: Type): boolean {
  if (isOptional(type)) return isScalar(parameterOf(type));
  return ['bool', 'int', 'uint', 'double', 'duration', 'timestamp'].includes(type.kind);
}

const sizeAt = (origin: Origin): Size | undefined =>
  typeof origin === 'object' ? upTo(origin.maxSize ?? 0) : undefined;

/** The schema's bound comes first, even for a number, where it is 0. */
const sizeFor = (type: Type, origin: Origin): Size | undefined =>
  sizeAt(origin) ?? (isScalar(type) ? exactly(1) : undefined);

class Estimator {
  private readonly locals: [name: string, facts: Facts][] = [];

  constructor(private readonly root: Type | undefined) {}

  estimate(expr: Expr): Facts {
    const facts = this.factsOf(expr);
    return { ...facts, cost: Math.min(facts.cost, UNBOUNDED), size: facts.size ?? sizeFor(expr.type, facts.origin) };
  }

  private factsOf(expr: Expr): Facts {
    switch (expr.kind) {
      case 'literal':
        return { cost: 0, size: exactly(sizeOf(expr.value)) };
      case 'identifier': {
        const local = this.locals.findLast(([name]) => name === expr.name)?.[1];
        if (!local) return { cost: 1, origin: this.root };
        return { ...local, cost: 1, size: sizeFor(expr.type, local.origin) ?? local.size };
      }
      case 'select':
        return this.select(expr);
      case 'call':
        return this.call(expr);
      case 'list': {
        const items = expr.items.map((item) => this.estimate(item.value));
        const contents = { key: exactly(1), value: sizeOfAny(items) };
        return { cost: LIST_COST + totalCost(items), size: exactly(items.length), contents };
      }
      case 'map': {
        const keys = expr.entries.map((entry) => this.estimate(entry.key));
        const values = expr.entries.map((entry) => this.estimate(entry.value));
        const contents = { key: sizeOfAny(keys), value: sizeOfAny(values) };
        return { cost: MAP_COST + totalCost(keys) + totalCost(values), size: exactly(keys.length), contents };
      }
      case 'comprehension':
        return this.comprehension(expr);
      case 'message':
        return { cost: MESSAGE_COST + totalCost(expr.fields.map((field) => this.estimate(field.value))) };
    }
  }

  /**
   * Kubernetes takes the first step of any path for the variable, so a field or item of a computed value is given the
   * size of the root. Which rules fit the limits depends on this.
   */
  private step(origin: Origin, next: (type: Type) => Type | undefined): Origin {
    if (origin === undefined) return this.root;
    return origin === 'lost' ? origin : (next(origin) ?? 'lost');
  }

  private itemOrigin(origin: Origin): Origin {
    return this.step(origin, (type) => type.parameters.at(-1));
  }

  private select({ operand, field, mode }: Select): Facts {
    const { cost, origin } = this.estimate(operand);
    if (mode !== 'value') return { cost: mode === 'presence' ? cost : cost + 1 };
    const isFree = operand.type.kind !== 'map' && operand.type.kind !== 'object';
    return { cost: isFree ? cost : cost + 1, origin: this.step(origin, (type) => type.field?.(field)) };
  }

  private call(expr: Call): Facts {
    const args: Facts[] = [];
    for (const arg of expr.args) args.push(this.estimate(arg));
    const [first = NOTHING, second = NOTHING, third = NOTHING] = args;
    switch (expr.name) {
      case 'dyn':
        return { cost: first.cost + 1, size: first.size, contents: first.contents };
      case '_&&_':
      case '_||_':
        return { cost: totalCost(args) };
      case '_?_:_': {
        const cost = first.cost + Math.max(second.cost, third.cost);
        return { cost, size: sizeOfAny([second, third]), contents: contentsOfEither(second, third) };
      }
      case '_[_]':
        if (expr.args.some((arg, index) => index === 0 && isOptional(arg.type))) break;
        return { cost: totalCost(args) + 1, origin: this.itemOrigin(first.origin), size: first.contents?.value };
    }
    const [a = ABSENT, b = ABSENT, c = ABSENT] = expr.args.map((arg, i) => this.operand(arg, args[i] ?? NOTHING));
    let cost = 0;
    let size: Size | undefined;
    for (const overload of overloadsOf(expr)) {
      const estimate = overload.cost?.estimate(a, b, c) ?? { cost: 1 };
      cost = Math.max(cost, estimate.cost);
      if (estimate.size) size = union(size ?? estimate.size, estimate.size);
    }
    const contents = expr.name === '_+_' ? contentsOfEither(first, second) : undefined;
    return { cost: cost + totalCost(args), size, contents };
  }

  private operand(expr: Expr, { size, origin }: Facts): Operand {
    const item = (origin && sizeAt(this.itemOrigin(origin))) ?? UNKNOWN_SIZE;
    const { min, max } = size ?? UNKNOWN_SIZE;
    return { min, max, expr, isKnown: size !== undefined, item };
  }

  private comprehension(expr: Comprehension): Facts {
    const range = this.estimate(expr.range);
    const initial = this.estimate(expr.initial);
    const outerCount = this.locals.length;
    this.locals.push([expr.accumulator, initial]);
    const result = this.estimate(expr.result);
    const variables = this.variables(expr, range);
    for (const [index, name] of expr.variables.entries()) this.locals.push([name, variables[index] ?? NOTHING]);
    const condition = this.estimate(expr.condition);
    const step = this.estimate(expr.step);
    this.locals.length = outerCount;

    const count = range.size ?? UNKNOWN_SIZE;
    const cost = totalCost([range, initial, result]) + count.max * (condition.cost + step.cost);
    const onlyBinds = expr.condition.kind === 'literal' && expr.condition.value === false;
    if (onlyBinds) return { cost, size: result.size, contents: result.contents };
    return expr.initial.kind === 'literal'
      ? { cost, size: initial.size }
      : { cost, size: count, contents: step.contents };
  }

  private variables(expr: Comprehension, { origin, contents }: Facts): Facts[] {
    const keyOrigin = this.step(origin, (type) => (type.kind === 'map' ? parameterOf(type) : undefined));
    const key = { cost: 0, origin: keyOrigin, size: contents?.key };
    const value = { cost: 0, origin: this.itemOrigin(origin), size: contents?.value };
    return expr.variables.length === 1 && expr.range.type.kind === 'list' ? [value] : [key, value];
  }
}

/** The most that a checked expression can cost, if every variable is as large as `root` allows. */
export function estimateCost(expr: Expr, root: Type | undefined): number {
  return new Estimator(root).estimate(expr).cost;
}
