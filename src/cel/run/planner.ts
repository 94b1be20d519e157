import { getOwn } from '../../machinery/json/value.ts';
import type { Declarations } from '../check/checker.ts';
import type { MessageType, Overload } from '../library/declaration.ts';
import { overloadsOf } from '../library/declaration.ts';
import {
  ACCUMULATOR,
  argument,
  type Call,
  type Comprehension,
  children,
  type Expr,
  type Identifier,
  type Item,
} from '../syntax/ast.ts';
import { ArrayList, HashMap, hashKey } from '../values/collections.ts';
import { CelError, type Result, scanWork, TypeValue, type Value } from '../values/value.ts';
import { strictCall } from './calls.ts';
import { accumulation, listConstructor, mapConstructor, messageConstructor, type PlannedItem } from './constructors.ts';
import { alternative, conditional, logical, loop } from './control.ts';
import type { Evaluate, Frame } from './frame.ts';
import { presence, selection } from './selection.ts';

/** A constant part of the expression is an error, as in `int('a')`. */
export class InvalidConstant extends Error {}

/** Reading a path such as `a.b[c]` costs 1 besides its steps, unless it starts at a conditional. */
function pathCost(expr: Expr): number {
  if (expr.kind === 'select') return pathCost(expr.operand);
  if (expr.kind !== 'call') return 1;
  if (expr.name === '_[_]' || expr.name === '_[?_]') return pathCost(argument(expr, 0));
  return expr.name === '_?_:_' ? 0 : 1;
}

// Closures are made outside the planner, so that they do not keep it and the tree alive.
const always =
  (value: Result): Evaluate =>
  () =>
    value;
const emptyList: Evaluate = () => new ArrayList([]);
const emptyMap: Evaluate = () => new HashMap();

const once =
  (operand: Evaluate): Evaluate =>
  (frame) =>
    frame.once(operand);

function variable(name: string, slot: number, cost: number): Evaluate {
  return (frame) => {
    frame.charge(cost);
    const known = frame.slots[slot];
    if (known !== undefined) return known;
    const bound = getOwn(frame.bindings, name);
    if (bound === undefined) return new CelError(`no such attribute(s): ${name}`);
    const value = typeof bound === 'function' ? bound() : bound;
    frame.slots[slot] = value;
    return value;
  };
}

function notStrictlyFalse(operand: Evaluate): Evaluate {
  return (frame) => {
    frame.charge(1);
    return operand(frame) !== false;
  };
}

/** `x in [1, 2, 3]` costs nothing. */
function membership(operand: Evaluate, members: ReadonlySet<Value>): Evaluate {
  return (frame) => {
    const value = operand(frame);
    if (value instanceof CelError) return value;
    frame.spend(scanWork(value));
    return members.has(hashKey(value));
  };
}

class Planner {
  /** The declared variables, then those of the loops around the expression at hand. A name's place is its slot. */
  private readonly scope: string[];
  private readonly constants = new Map<Evaluate, Result>();
  private readonly stopping = new Map<Expr, boolean>();
  /** Whether a run can stop within the expression whose operands are being planned. */
  private isInStopping = false;
  readonly usedVariables = new Set<string>();

  constructor(
    private readonly declarations: Declarations,
    private readonly frame: Frame,
  ) {
    this.scope = [...declarations.variables.keys()];
  }

  /** With `inPath`, the expression continues a path or a conditional that has paid for reading it. */
  plan(expr: Expr, inPath = false): Evaluate {
    const isRemembered = this.isInStopping;
    this.isInStopping = this.canStop(expr);
    const evaluate = this.node(expr, inPath);
    this.isInStopping = isRemembered;
    return isRemembered && !this.constants.has(evaluate) ? once(evaluate) : evaluate;
  }

  /** For the parts of a loop that follow its index in the trail, and whose results it has no use for after a stop. */
  private planRepeated(expr: Expr): Evaluate {
    this.isInStopping = false;
    const evaluate = this.plan(expr);
    this.isInStopping = true;
    return evaluate;
  }

  private canStop(expr: Expr): boolean {
    let can = this.stopping.get(expr);
    if (can === undefined) {
      const isComputed = expr.kind === 'identifier' && this.declarations.variables.get(expr.name)?.isComputed === true;
      can = isComputed || expr.kind === 'comprehension' || children(expr).some((child) => this.canStop(child));
      this.stopping.set(expr, can);
    }
    return can;
  }

  private node(expr: Expr, inPath: boolean): Evaluate {
    switch (expr.kind) {
      case 'literal':
        return this.constant(expr.value);
      case 'identifier':
        return this.identifier(expr, inPath ? 0 : 1);
      case 'select': {
        const operand = this.plan(expr.operand, true);
        if (expr.mode === 'presence') return presence(operand, expr.field, inPath ? 0 : pathCost(expr) - 1);
        return selection(operand, always(expr.field), expr.mode === 'optional', inPath ? 0 : pathCost(expr));
      }
      case 'call':
        return this.call(expr, inPath);
      case 'list': {
        const items = expr.items.map((item) => this.item(item));
        return this.foldIfConstant(
          listConstructor(items),
          items.map((item) => item.value),
        );
      }
      case 'map': {
        const entries = expr.entries.map((entry) => ({ key: this.plan(entry.key), ...this.item(entry) }));
        return this.foldIfConstant(
          mapConstructor(entries),
          entries.flatMap(({ key, value }) => [key, value]),
        );
      }
      case 'comprehension':
        return this.comprehension(expr);
      case 'message':
        return messageConstructor(
          this.declarations.message(expr.name) as MessageType,
          expr.fields.map((field) => ({ name: field.name, ...this.item(field) })),
        );
    }
  }

  private item({ value, optional }: Item): PlannedItem {
    return { value: this.plan(value), optional };
  }

  private constant(value: Result): Evaluate {
    const evaluate = always(value);
    this.constants.set(evaluate, value);
    return evaluate;
  }

  private foldIfConstant(evaluate: Evaluate, operands: readonly Evaluate[]): Evaluate {
    return operands.every((operand) => this.constants.has(operand)) ? this.constant(evaluate(this.frame)) : evaluate;
  }

  private identifier({ name }: Identifier, cost: number): Evaluate {
    const slot = this.scope.lastIndexOf(name);
    if (slot < 0) return this.constant(new TypeValue(name));
    if (slot < this.declarations.variables.size) this.usedVariables.add(name);
    return variable(name, slot, cost);
  }

  private call(expr: Call, inPath: boolean): Evaluate {
    const { name } = expr;
    const arg = (index: number, continuesPath = false): Evaluate => this.plan(argument(expr, index), continuesPath);
    switch (name) {
      case '_&&_':
      case '_||_':
        return logical(name === '_||_', arg(0), arg(1));
      case '_?_:_':
        return conditional(arg(0), arg(1, true), arg(2, true));
      case '_[_]':
      case '_[?_]':
        return selection(arg(0, true), arg(1, true), name === '_[?_]', inPath ? 0 : pathCost(expr));
      case 'or':
      case 'orValue':
        return alternative(name === 'orValue', arg(0), arg(1));
      case '@not_strictly_false':
        return notStrictlyFalse(arg(0));
    }
    const [first, second] = expr.args;
    if (first?.kind === 'identifier' && first.name === ACCUMULATOR && name === '_+_' && second?.kind === 'list') {
      return accumulation(arg(0), arg(1));
    }
    const operands: Evaluate[] = [];
    for (const operand of expr.args) operands.push(this.plan(operand));
    return this.strictCall(expr, operands);
  }

  private strictCall(call: Call, operands: readonly Evaluate[]): Evaluate {
    const [{ name }, overloads] = [call, overloadsOf(call)];
    const [first, second] = operands;
    const constant = second && this.constants.get(second);
    if (first && name === '@in' && overloads.length === 1 && constant instanceof ArrayList) {
      if (constant.size === 0) return this.constant(false);
      const members = constant.items.map((item) => (item instanceof CelError ? null : hashKey(item)));
      if (members.every((member) => typeof member !== 'object')) return membership(first, new Set(members));
    }
    const evaluate = strictCall(
      name,
      overloads.map((overload) => this.prepared(overload, constant)),
      operands,
    );
    if (!overloads[0]?.foldsConstants) return evaluate;
    const folded = this.foldIfConstant(evaluate, operands);
    const value = this.constants.get(folded);
    if (value instanceof CelError) throw new InvalidConstant(value.message);
    return folded;
  }

  private prepared(overload: Overload, second: Result | undefined): Overload {
    if (!overload.prepare || second === undefined || second instanceof CelError) return overload;
    const run = overload.prepare(second, this.frame);
    if (run instanceof CelError) throw new InvalidConstant(run.message);
    return { ...overload, run };
  }

  private comprehension(expr: Comprehension): Evaluate {
    const range = this.plan(expr.range);
    // An accumulator is changed in place, so each run of the loop needs its own.
    const collects = expr.accumulator === ACCUMULATOR && expr.initial.kind !== 'literal';
    const initial = collects ? (expr.initial.kind === 'list' ? emptyList : emptyMap) : this.plan(expr.initial);
    const slot = this.scope.length;
    this.scope.push(expr.accumulator, ...expr.variables);
    const condition = this.planRepeated(expr.condition);
    const step = this.planRepeated(expr.step);
    this.scope.length = slot + 1;
    const result = this.planRepeated(expr.result);
    this.scope.length = slot;
    return loop({ range, initial, condition, step, result, slot, hasTwoVariables: expr.variables.length === 2 });
  }
}

/** Turns a checked tree into closures. Constants are worked out in `frame`. Throws InvalidConstant. */
export function plan(
  expr: Expr,
  declarations: Declarations,
  frame: Frame,
): { evaluate: Evaluate; usedVariables: ReadonlySet<string> } {
  const planner = new Planner(declarations, frame);
  return { evaluate: planner.plan(expr), usedVariables: planner.usedVariables };
}
