import { check } from './check/checker.ts';
import { validateLiterals } from './check/literals.ts';
import { estimateCost } from './cost/estimator.ts';
import type { Library, MessageType, Overload } from './library/declaration.ts';
import { Program } from './program.ts';
import { Frame } from './run/frame.ts';
import { LimitExceeded, PER_CALL_COST_LIMIT } from './run/meter.ts';
import { InvalidConstant, plan } from './run/planner.ts';
import { Abandoned, Issues, NOWHERE } from './syntax/issues.ts';
import type { Macro } from './syntax/macros.ts';
import { parse } from './syntax/parser.ts';
import type { Type } from './types.ts';

export interface CompileFailure {
  readonly ok: false;
  /** Kubernetes puts the stage before the error: "compilation failed: ", "program instantiation failed: ". */
  readonly stage: 'compilation' | 'instantiation';
  readonly error: string;
  /** Known at instantiation. Kubernetes complains of a wrong type first. */
  readonly type?: Type;
}

export interface CompileOptions {
  /** Lets literal lists and maps mix types, and leaves bad literal arguments to later, as plain CEL does. */
  readonly lenientLiterals?: boolean;
}

/** The functions, macros and type names that expressions may use. It never changes, so it can be shared. */
export class Environment {
  private readonly functions = new Map<string, Overload[]>();
  private readonly macros = new Map<string, Macro>();
  private readonly types = new Map<string, Type>();

  constructor(
    private readonly libraries: readonly Library[],
    /** Fields can be named in backquotes, and lists of type `set` are compared strictly. */
    private readonly isRevised = false,
    /** Told what each compilation took. */
    private readonly onCompiled?: (seconds: number) => void,
  ) {
    for (const { overloads, macros = [], types = [] } of libraries) {
      for (const overload of overloads) {
        const earlier = this.functions.get(overload.name);
        if (earlier) earlier.push(overload);
        else this.functions.set(overload.name, [overload]);
      }
      for (const [key, macro] of macros) this.macros.set(key, macro);
      for (const type of types) this.types.set(type.name, type);
    }
  }

  private readonly message = (name: string): MessageType | undefined => {
    for (const library of this.libraries) if (library.message) return library.message(name);
    return undefined;
  };

  extend(...libraries: Library[]): Environment {
    return new Environment([...this.libraries, ...libraries], this.isRevised, this.onCompiled);
  }

  /** The estimated cost takes the size of every variable from the first one's type, as `oldSelf` has that of `self`. */
  compile(
    source: string,
    variables: Readonly<Record<string, Type>> = {},
    options: CompileOptions = {},
  ): Program | CompileFailure {
    const began = performance.now();
    const result = this.build(source, variables, options);
    this.onCompiled?.((performance.now() - began) / 1000);
    return result;
  }

  private build(
    source: string,
    variables: Readonly<Record<string, Type>>,
    { lenientLiterals = false }: CompileOptions,
  ): Program | CompileFailure {
    const issues = new Issues(source);
    const declarations = {
      functions: this.functions,
      types: this.types,
      message: this.message,
      variables: new Map(Object.entries(variables)),
    };
    // Compiling may do as much work as one run.
    const frame = new Frame({}, PER_CALL_COST_LIMIT);
    let type: Type | undefined;
    try {
      let expr = parse(source, this.macros, issues, this.isRevised);
      if (issues.count === 0) expr = check(expr, declarations, issues, frame);
      if (issues.count === 0 && !lenientLiterals) validateLiterals(expr, issues, frame);
      if (issues.count === 0) {
        type = expr.type;
        const { evaluate, usedVariables } = plan(expr, declarations, frame);
        return new Program(
          type,
          estimateCost(expr, Object.values(variables)[0]),
          usedVariables,
          evaluate,
          this.isRevised,
        );
      }
    } catch (error) {
      if (error instanceof InvalidConstant) return { ok: false, stage: 'instantiation', error: error.message, type };
      if (error instanceof LimitExceeded) issues.report(NOWHERE, 'expression is too complex to compile');
      else if (!(error instanceof Abandoned)) throw error;
    }
    return { ok: false, stage: 'compilation', error: issues.toString() };
  }
}
