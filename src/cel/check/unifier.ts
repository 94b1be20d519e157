import type { Meter } from '../run/meter.ts';
import { DYN, parameterOf, sameType, type Type, typeParameter } from '../types.ts';

const isOpen = ({ kind }: Type): boolean => kind === 'dyn' || kind === 'parameter';
const fitsAnything = ({ kind }: Type): boolean => kind === 'dyn' || kind === 'error';
const isNullable = ({ kind }: Type): boolean => ['null', 'opaque', 'object', 'duration', 'timestamp'].includes(kind);

/** Infers type parameters. It is metered, since a short expression can double the size of a type many times. */
export class Unifier {
  private readonly bindings = new Map<Type, Type>();
  /** What the current attempt has overwritten. */
  private undo: [Type, Type | undefined][] = [];
  private variableCount = 0;

  constructor(private readonly meter: Meter) {}

  fresh(): Type {
    return typeParameter(`_var${this.variableCount++}`);
  }

  /** A signature with a fresh variable for each of its parameters. */
  instantiate(types: readonly Type[], variables = new Map<string, Type>()): Type[] {
    return types.map((type) => {
      if (type.parameters.length > 0) return { ...type, parameters: this.instantiate(type.parameters, variables) };
      if (type.kind !== 'parameter') return type;
      const variable = variables.get(type.name) ?? this.fresh();
      variables.set(type.name, variable);
      return variable;
    });
  }

  /** Whether the types fit pairwise. Only then is what this teaches about variables kept. */
  unify(left: readonly Type[], right: readonly Type[]): boolean {
    this.undo = [];
    if (this.allFit(left, right)) return true;
    for (const [variable, earlier] of this.undo.reverse()) {
      if (earlier) this.bindings.set(variable, earlier);
      else this.bindings.delete(variable);
    }
    return false;
  }

  /** Fills in what is known of variables, and `unknown` for the rest. */
  resolve(type: Type, unknown?: Type): Type {
    if (type.kind === 'parameter') {
      const bound = this.bindings.get(type);
      return bound ? this.descend(() => this.resolve(bound, unknown)) : (unknown ?? type);
    }
    if (type.parameters.length === 0) return type;
    return this.descend(() => ({ ...type, parameters: type.parameters.map((inner) => this.resolve(inner, unknown)) }));
  }

  /** The type of a literal that holds both. */
  join(earlier: Type | undefined, next: Type): Type {
    if (!earlier) return next;
    return this.unify([earlier], [next]) ? this.moreGeneral(earlier, next) : DYN;
  }

  private moreGeneral(left: Type, right: Type): Type {
    return this.covers(left, right) ? left : right;
  }

  private covers(general: Type, specific: Type): boolean {
    if (isOpen(general)) return true;
    if (general.kind !== specific.kind || general.name !== specific.name) return false;
    return (
      general.kind === 'type' ||
      this.descend(() => general.parameters.every((inner, index) => this.covers(inner, parameterOf(specific, index))))
    );
  }

  private allFit(left: readonly Type[], right: readonly Type[]): boolean {
    return left.length === right.length && left.every((type, index) => this.fits(type, right[index] ?? DYN));
  }

  private fits(left: Type, right: Type): boolean {
    if (right.kind === 'parameter') {
      if (this.assign(right, left)) return true;
      if (this.bindings.has(right)) return false;
    }
    if (left.kind === 'parameter') return this.assign(left, right);
    if (fitsAnything(left) || fitsAnything(right)) return true;
    if (left.kind === 'null' || right.kind === 'null') return isNullable(left) && isNullable(right);
    if (left.kind !== right.kind || left.name !== right.name) return false;
    if (left.kind === 'type' || left.parameters.length === 0) return true;
    return this.descend(() => this.allFit(left.parameters, right.parameters));
  }

  private assign(variable: Type, type: Type): boolean {
    if (sameType(variable, type)) return true;
    const bound = this.bindings.get(variable);
    if (bound && !this.descend(() => this.fits(type, bound))) return false;
    const widened = bound ? this.moreGeneral(type, bound) : type;
    if (this.occurs(variable, widened)) return bound !== undefined;
    this.undo.push([variable, bound]);
    this.bindings.set(variable, widened);
    return true;
  }

  private occurs(variable: Type, within: Type): boolean {
    if (variable === within) return true;
    const bound = this.bindings.get(within);
    const inner = bound ? [bound] : within.parameters;
    return inner.length > 0 && this.descend(() => inner.some((type) => this.occurs(variable, type)));
  }

  private descend<T>(visit: () => T): T {
    this.meter.spendOnItems(15);
    return this.meter.descend(visit);
  }
}
