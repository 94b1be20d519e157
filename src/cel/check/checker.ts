import type { CheckedCall, MessageType, Overload } from '../library/declaration.ts';
import type { Meter } from '../run/meter.ts';
import {
  type Call,
  type Comprehension,
  children,
  dottedName,
  type Expr,
  type Identifier,
  type Item,
  identifier,
  type ListLiteral,
  literal,
  type MapLiteral,
  type Message,
  type Select,
} from '../syntax/ast.ts';
import type { Issues } from '../syntax/issues.ts';
import { BOOL, DYN, ERROR, formatType, INT, isOptional, parameterOf, sameType, type Type } from '../types.ts';
import { listOf, mapOf } from '../values/collections.ts';
import { optionalOf, typeOf, typeOfType } from '../values/value.ts';
import { Unifier } from './unifier.ts';

export interface Declarations {
  readonly variables: ReadonlyMap<string, Type>;
  readonly functions: ReadonlyMap<string, readonly Overload[]>;
  readonly types: ReadonlyMap<string, Type>;
  message(name: string): MessageType | undefined;
}

/** Macros can repeat their arguments, so even visiting a node is metered. */
const WORK_PER_NODE = 250;

/** There are no namespaces, so a leading dot changes nothing. */
const unrooted = (name: string): string => (name.startsWith('.') ? name.slice(1) : name);

class Checker {
  private readonly unifier: Unifier;
  private readonly locals: [name: string, type: Type][] = [];

  constructor(
    private readonly declarations: Declarations,
    private readonly issues: Issues,
    private readonly meter: Meter,
  ) {
    this.unifier = new Unifier(meter);
  }

  check(expr: Expr): Expr {
    this.meter.spend(WORK_PER_NODE);
    switch (expr.kind) {
      case 'literal':
        return { ...expr, type: typeOf(expr.value) };
      case 'identifier':
        return this.lookUp(expr.offset, expr.name) ?? this.undeclared(expr);
      case 'select':
        return this.lookUp(expr.offset, dottedName(expr)) ?? this.select(expr);
      case 'call':
        return this.call(expr);
      case 'list':
        return this.list(expr);
      case 'map':
        return this.map(expr);
      case 'comprehension':
        return this.comprehension(expr);
      case 'message':
        return this.message(expr);
    }
  }

  /** What is still unknown at the end is dynamic. */
  settle(expr: Expr): void {
    expr.type = this.unifier.resolve(expr.type, DYN);
    for (const child of children(expr)) this.settle(child);
  }

  private lookUp(offset: number, written: string | undefined): Identifier | undefined {
    if (written === undefined) return undefined;
    const name = unrooted(written);
    const variable = this.locals.findLast(([local]) => local === name)?.[1] ?? this.declarations.variables.get(name);
    const named = this.declarations.types.get(name);
    const type = variable ?? (named && typeOfType(named));
    return type && { ...identifier(offset, name), type };
  }

  private select(expr: Select): Expr {
    const operand = this.check(expr.operand);
    const operandType = this.unifier.resolve(operand.type);
    const field = this.fieldType(expr, isOptional(operandType) ? parameterOf(operandType) : operandType);
    if (expr.mode === 'presence') return { ...expr, operand, type: BOOL };
    return { ...expr, operand, type: expr.mode === 'optional' || isOptional(operandType) ? optionalOf(field) : field };
  }

  private fieldType({ offset, field }: Select, owner: Type): Type {
    if (owner.kind === 'map') return parameterOf(owner, 1);
    if (owner.kind === 'object') {
      const type = owner.field?.(field);
      if (type) return type;
      const problem = owner.field ? `undefined field '${field}'` : `unexpected failed resolution of '${owner.name}'`;
      this.issues.report(offset, problem);
      return ERROR;
    }
    if (!this.isDynamic(owner)) {
      this.issues.report(offset, `type '${this.format(owner)}' does not support field selection`);
    }
    return DYN;
  }

  /** Whether nothing is known of a type. If it is a variable, nothing will be. */
  private isDynamic(type: Type): boolean {
    return type.kind === 'parameter' ? this.unifier.unify([DYN], [type]) : type.kind === 'dyn' || type.kind === 'error';
  }

  private call(written: Call): Expr {
    const { functions } = this.declarations;
    const receiver = written.isMethod ? written.args[0] : undefined;
    const args: Expr[] = [];
    for (const arg of receiver ? written.args.slice(1) : written.args) args.push(this.check(arg));
    // `sets.contains(a, b)` parses as a method of `sets`.
    const prefix = receiver && dottedName(receiver);
    const qualified = prefix === undefined ? '' : unrooted(`${prefix}.${written.name}`);
    const isMethod = receiver !== undefined && !functions.has(qualified);
    if (isMethod) args.unshift(this.check(receiver));
    const name = functions.has(qualified) ? qualified : unrooted(written.name);
    const declared = functions.get(name);
    if (!declared) return this.undeclared(written);
    const expr = { ...written, name, isMethod, args };
    if (name !== '_&&_' && name !== '_||_') return this.resolveOverloads(expr, declared);
    const fitting = args.filter((arg) => this.expect(arg, BOOL));
    const checked: CheckedCall = { ...expr, overloads: declared, type: fitting.length === args.length ? BOOL : ERROR };
    return checked;
  }

  private resolveOverloads(expr: Call, declared: readonly Overload[]): CheckedCall {
    const argumentTypes = expr.args.map((arg) => arg.type);
    const overloads: Overload[] = [];
    let type: Type | undefined;
    for (const overload of declared) {
      if (overload.isMethod !== expr.isMethod) continue;
      const [result = DYN, ...parameters] = this.unifier.instantiate([overload.result, ...overload.parameters]);
      if (!this.unifier.unify(argumentTypes, parameters)) continue;
      overloads.push(overload);
      const resolved = this.unifier.resolve(result);
      type = type && !sameType(type, resolved) ? DYN : resolved;
    }
    if (!type) {
      const names = argumentTypes.map((argumentType) => formatType(this.unifier.resolve(argumentType, DYN)));
      const signature = `${expr.isMethod ? `${names.shift()}.` : ''}(${names.join(', ')})`;
      this.issues.report(expr.offset, `found no matching overload for '${expr.name}' applied to '${signature}'`);
    }
    return { ...expr, overloads, type: type ?? ERROR };
  }

  private list(expr: ListLiteral): Expr {
    const items: Item[] = [];
    let itemType: Type | undefined;
    for (const { value, optional } of expr.items) {
      const item = { value: this.check(value), optional };
      itemType = this.unifier.join(itemType, this.contentType(item));
      items.push(item);
    }
    return { ...expr, items, type: listOf(itemType ?? this.unifier.fresh()) };
  }

  private map(expr: MapLiteral): Expr {
    let keyType: Type | undefined;
    let valueType: Type | undefined;
    const entries = expr.entries.map(({ key, value, optional }) => {
      const entry = { key: this.check(key), value: this.check(value), optional };
      keyType = this.unifier.join(keyType, entry.key.type);
      valueType = this.unifier.join(valueType, this.contentType(entry));
      return entry;
    });
    return { ...expr, entries, type: mapOf(keyType ?? this.unifier.fresh(), valueType ?? this.unifier.fresh()) };
  }

  private message(expr: Message): Expr {
    const name = unrooted(expr.name);
    const type = this.declarations.message(name)?.type;
    if (!type) return this.undeclared(expr);
    const fields = expr.fields.map((written) => {
      const field = { ...written, value: this.check(written.value) };
      const [wanted, given] = [type.field?.(field.name), this.contentType(field)];
      if (!wanted) this.issues.report(field.offset, `undefined field '${field.name}'`);
      else if (!this.unifier.unify([wanted], [given]))
        this.issues.report(
          field.offset,
          `expected type of field '${field.name}' is '${this.format(wanted)}' but provided type is '${this.format(given)}'`,
        );
      return field;
    });
    return { ...expr, name, fields, type };
  }

  private contentType({ value, optional }: Item): Type {
    if (optional && isOptional(value.type)) return parameterOf(value.type);
    if (optional && value.type.kind !== 'dyn') this.mismatch(value, optionalOf(value.type));
    return value.type;
  }

  private comprehension(expr: Comprehension): Expr {
    const range = this.check(expr.range);
    const initial = this.check(expr.initial);
    const types = this.variableTypes(range, expr.variables.length);
    const outerCount = this.locals.length;
    this.locals.push([expr.accumulator, initial.type]);
    for (const [index, name] of expr.variables.entries()) this.locals.push([name, types[index] ?? DYN]);
    const condition = this.check(expr.condition);
    const step = this.check(expr.step);
    this.expect(step, initial.type);
    this.locals.length = outerCount + 1;
    const result = this.check(expr.result);
    this.locals.length = outerCount;
    return { ...expr, range, initial, condition, step, result, type: this.unifier.resolve(result.type) };
  }

  private variableTypes(range: Expr, count: number): readonly Type[] {
    const type = this.unifier.resolve(range.type);
    if (type.kind === 'list' && count === 2) return [INT, parameterOf(type)];
    if (type.kind === 'list' || type.kind === 'map') return type.parameters;
    if (this.isDynamic(type)) return [DYN, DYN];
    this.issues.report(
      range.offset,
      `expression of type '${this.format(type)}' cannot be range of a comprehension (must be list, map, or dynamic)`,
    );
    return [ERROR, ERROR];
  }

  private expect(expr: Expr, expected: Type): boolean {
    const fits = this.unifier.unify([expected], [expr.type]);
    if (!fits) this.mismatch(expr, expected);
    return fits;
  }

  private mismatch({ offset, type }: Expr, expected: Type): void {
    this.issues.report(offset, `expected type '${this.format(expected)}' but found '${this.format(type)}'`);
  }

  private format(type: Type): string {
    // Resolving pays for the size of the type, which formatting alone would not.
    this.unifier.resolve(type);
    return formatType(type);
  }

  private undeclared({ offset, name }: { offset: number; name: string }): Expr {
    this.issues.report(offset, `undeclared reference to '${name}' (in container '')`);
    return literal(offset, null);
  }
}

/** A copy of the tree with types, overloads and dotted names resolved. */
export function check(parsed: Expr, declarations: Declarations, issues: Issues, meter: Meter): Expr {
  const checker = new Checker(declarations, issues, meter);
  const checked = checker.check(parsed);
  checker.settle(checked);
  return checked;
}
