import { ACCUMULATOR, argument, at, type Call, call, type Expr, identifier, literal } from './ast.ts';

export class MacroError {
  constructor(
    readonly offset: number,
    readonly message: string,
  ) {}
}

/** Rewrites a call as it is parsed. The result may use an argument twice: the checker copies what it visits. */
export type Macro = (written: Call) => Expr | MacroError;

export type Macros = readonly (readonly [key: string, macro: Macro])[];

/** `count` includes the receiver. */
export const macroKey = (name: string, isMethod: boolean, count: number): string =>
  `${isMethod ? '.' : ''}${name}/${count}`;

/** The parts of a loop, given the macro's arguments after its variables. */
type Loop = (offset: number, body: Body) => { initial: Expr; step: Expr; condition?: Expr; result?: Expr };

interface Body {
  readonly variable: Expr;
  readonly filter?: Expr;
  readonly last: Expr;
}

const soFar = (offset: number): Expr => identifier(offset, ACCUMULATOR);

function list(offset: number, ...values: Expr[]): Expr {
  return { kind: 'list', items: values.map((value) => ({ value, optional: false })), ...at(offset) };
}

const onlyIf = (offset: number, filter: Expr | undefined, step: Expr): Expr =>
  filter ? call(offset, '_?_:_', [filter, step, soFar(offset)]) : step;

const all: Loop = (offset, { last }) => ({
  initial: literal(offset, true),
  condition: call(offset, '@not_strictly_false', [soFar(offset)]),
  step: call(offset, '_&&_', [soFar(offset), last]),
});

const exists: Loop = (offset, { last }) => ({
  initial: literal(offset, false),
  condition: call(offset, '@not_strictly_false', [call(offset, '!_', [soFar(offset)])]),
  step: call(offset, '_||_', [soFar(offset), last]),
});

const existsOne: Loop = (offset, { last }) => ({
  initial: literal(offset, 0n),
  step: onlyIf(offset, last, call(offset, '_+_', [soFar(offset), literal(offset, 1n)])),
  result: call(offset, '_==_', [soFar(offset), literal(offset, 1n)]),
});

const collect: Loop = (offset, { filter, last }) => ({
  initial: list(offset),
  step: onlyIf(offset, filter, call(offset, '_+_', [soFar(offset), list(offset, last)])),
});

const keep: Loop = (offset, { variable, last }) => collect(offset, { variable, filter: last, last: variable });

function collectMap(inserted: (body: Body) => Expr[]): Loop {
  return (offset, body) => ({
    initial: { kind: 'map', entries: [], ...at(offset) },
    step: onlyIf(offset, body.filter, call(offset, 'cel.@mapInsert', [soFar(offset), ...inserted(body)])),
  });
}

function loopMacro(loop: Loop, variableCount: number, notAName = 'argument must be a simple name'): Macro {
  return (written) => {
    const { offset, args } = written;
    const variables: string[] = [];
    for (const variable of args.slice(1, 1 + variableCount)) {
      const refuse = (message: string): MacroError => new MacroError(variable.offset, message);
      if (variable.kind !== 'identifier') return refuse(notAName);
      if (variables.includes(variable.name)) return refuse(`duplicate variable name: ${variable.name}`);
      if (variable.name === '__result__') return refuse('iteration variable overwrites accumulator variable');
      variables.push(variable.name);
    }
    const filter = args.length > variableCount + 2 ? args.at(-2) : undefined;
    return {
      kind: 'comprehension',
      range: argument(written, 0),
      variables,
      accumulator: ACCUMULATOR,
      condition: literal(offset, true),
      result: soFar(offset),
      ...loop(offset, { variable: argument(written, 1), filter, last: argument(written, args.length - 1) }),
      ...at(offset),
    };
  };
}

/** Names a value within `result`, as the accumulator of a loop over nothing. */
function bind(offset: number, name: string, value: Expr, result: Expr): Expr {
  return {
    kind: 'comprehension',
    range: list(offset),
    variables: ['#unused'],
    accumulator: name,
    initial: value,
    condition: literal(offset, false),
    step: identifier(offset, name),
    result,
    ...at(offset),
  };
}

const has: Macro = (written) => {
  const field = argument(written, 0);
  return field.kind === 'select' && field.mode === 'value'
    ? { ...field, mode: 'presence', offset: written.offset }
    : new MacroError(field.offset, 'invalid argument to has() macro');
};

const mapOptional: Macro = (written) => {
  const { offset, name } = written;
  const [optional, variable] = [argument(written, 0), argument(written, 1)];
  if (variable.kind !== 'identifier') {
    return new MacroError(variable.offset, `${name}() variable name must be a simple identifier`);
  }
  const mapped = bind(offset, variable.name, call(offset, 'value', [optional], true), argument(written, 2));
  return call(offset, '_?_:_', [
    call(offset, 'hasValue', [optional], true),
    name === 'optMap' ? call(offset, 'optional.of', [mapped]) : mapped,
    call(offset, 'optional.none', []),
  ]);
};

const NOT_AN_IDENTIFIER = 'argument is not an identifier';

const sortBy: Macro = (written) => {
  const { offset } = written;
  const target = argument(written, 0);
  if (target.kind === 'literal' || target.kind === 'map' || target.kind === 'message') {
    const message = 'sortBy can only be applied to a list, identifier, comprehension, call or select expression';
    return new MacroError(target.offset, message);
  }
  const input = identifier(offset, '@input');
  const keys = loopMacro(collect, 1, NOT_AN_IDENTIFIER)({ ...written, args: written.args.with(0, input) });
  if (keys instanceof MacroError) return keys;
  return bind(offset, input.name, target, call(offset, '@sortByAssociatedKeys', [input, keys], true));
};

/** `counts` are the numbers of arguments between the parentheses. */
const methods = (name: string, counts: number[], macro: Macro): Macros =>
  counts.map((count) => [macroKey(name, true, count + 1), macro]);

export const standardMacros = (): Macros => [
  [macroKey('has', false, 1), has],
  ...methods('all', [2], loopMacro(all, 1)),
  ...methods('exists', [2], loopMacro(exists, 1)),
  ...methods('exists_one', [2], loopMacro(existsOne, 1)),
  ...methods('map', [2, 3], loopMacro(collect, 1, NOT_AN_IDENTIFIER)),
  ...methods('filter', [2], loopMacro(keep, 1, NOT_AN_IDENTIFIER)),
];

export const optionalMacros = (): Macros => [
  ...methods('optMap', [2], mapOptional),
  ...methods('optFlatMap', [2], mapOptional),
];

const collectValues: Loop = collectMap(({ variable, last }) => [variable, last]);
const collectEntries: Loop = collectMap(({ last }) => [last]);

export const twoVariableMacros = (): Macros => [
  ...methods('all', [3], loopMacro(all, 2)),
  ...methods('exists', [3], loopMacro(exists, 2)),
  ...methods('exists_one', [3], loopMacro(existsOne, 2)),
  ...methods('existsOne', [3], loopMacro(existsOne, 2)),
  ...methods('transformList', [3, 4], loopMacro(collect, 2)),
  ...methods('transformMap', [3, 4], loopMacro(collectValues, 2)),
  ...methods('transformMapEntry', [3, 4], loopMacro(collectEntries, 2)),
];

const celBind: Macro = (written) => {
  const [namespace, variable] = [argument(written, 0), argument(written, 1)];
  if (namespace.kind !== 'identifier' || namespace.name !== 'cel') return written;
  return variable.kind === 'identifier'
    ? bind(written.offset, variable.name, argument(written, 2), argument(written, 3))
    : new MacroError(variable.offset, 'cel.bind() variable names must be simple identifiers');
};

export const bindMacros = (): Macros => methods('bind', [3], celBind);

export const sortMacros = (): Macros => methods('sortBy', [2], sortBy);
