import { codePointCount } from '../values/text.ts';
import { CelError } from '../values/value.ts';
import { at, call, children, type Expr, type Item, identifier, literal } from './ast.ts';
import { type Issues, NOWHERE } from './issues.ts';
import type { Token, TokenKind } from './lexer.ts';
import { literalValue } from './literals.ts';
import { type Macro, MacroError, macroKey } from './macros.ts';
import { type Kinds, TokenStream } from './token-stream.ts';

const MAX_CODE_POINTS = 100_000;
const MAX_DEPTH = 250;

// biome-ignore format: a table
export const RESERVED_WORDS: ReadonlySet<string> = new Set([
  'as', 'break', 'const', 'continue', 'else', 'false', 'for', 'function', 'if', 'import', 'in', 'let', 'loop',
  'package', 'namespace', 'null', 'return', 'true', 'var', 'void', 'while',
]);

/** Binary operators, loosest first. */
const LEVELS: readonly Kinds[] = [
  ['||'],
  ['&&'],
  ['<', '<=', '>=', '>', '==', '!=', 'in'],
  ['+', '-'],
  ['*', '/', '%'],
];
const COMPARISON_LEVEL = 2;
const OPERATORS: Kinds = [...LEVELS.flat(), '?'];
const SUFFIXES: Kinds = ['.', '['];
const NUMBERS: Kinds = ['NUM_INT', 'NUM_FLOAT'];
const NAMES: Kinds = ['IDENTIFIER', 'ESC_IDENTIFIER'];
const LITERALS: Kinds = [...NUMBERS, 'NUM_UINT', 'STRING', 'BYTES', 'true', 'false', 'null'];
const MEMBER_START: Kinds = [...LITERALS, '[', '{', '(', '.', '-', 'IDENTIFIER'];
const EXPRESSION_START: Kinds = [...MEMBER_START, '!'];
const ITEM_START: Kinds = [...EXPRESSION_START, '?'];
const FIELD_START: Kinds = [...NAMES, '?'];

/** Joins `a || b || c || d` as `(a || b) || (c || d)`, so that a long chain makes a shallow tree. */
function balance(first: Expr, rest: readonly (readonly [Token, Expr])[]): Expr {
  const middle = rest.length >> 1;
  const [operator, operand] = rest[middle] ?? [];
  if (!operator || !operand) return first;
  const halves = [balance(first, rest.slice(0, middle)), balance(operand, rest.slice(middle + 1))];
  return { ...call(operator.offset, `_${operator.kind}_`, halves), nesting: deepest(halves) };
}

const deepest = (exprs: readonly Expr[]): number => exprs.reduce((most, expr) => Math.max(most, expr.nesting), 0);

class Parser {
  /** For each expression that is open, the tokens that may end it. */
  private readonly enders: Kinds[] = [];
  /** How many right operands are open, of comparisons and of arithmetic. Each kind adds to the depth. */
  private readonly openOperands = { comparison: 0, arithmetic: 0 };
  private openPrimaries = 0;

  constructor(
    private readonly tokens: TokenStream,
    private readonly macros: ReadonlyMap<string, Macro>,
    private readonly issues: Issues,
    private readonly quotesNames: boolean,
  ) {}

  whole(): Expr {
    const expr = this.expression(['<EOF>']);
    try {
      this.tokens.expect('<EOF>', () => []);
    } catch (error) {
      this.tokens.recover(error, 'whole', []);
    }
    return expr;
  }

  private expression(enders: Kinds): Expr {
    this.enders.push(enders);
    let expr = this.binary(0);
    if (this.tokens.peek().kind === '?') {
      const { offset } = this.tokens.take();
      this.enders.push([':']);
      const whenTrue = this.binary(0);
      this.enders.pop();
      try {
        this.tokens.expect(':', () => EXPRESSION_START);
        expr = this.nested(call(offset, '_?_:_', [expr, whenTrue, this.expression(enders)]), 1);
      } catch (error) {
        expr = this.recover(error, 'expression', [], offset);
      }
    }
    this.enders.pop();
    return expr;
  }

  private binary(loosest: number): Expr {
    let left = this.unary();
    for (;;) {
      const level = LEVELS.findIndex((kinds) => this.tokens.sees(kinds));
      if (level < loosest) return left;
      const operator = this.tokens.take();
      if (level >= COMPARISON_LEVEL) {
        const kind = level === COMPARISON_LEVEL ? 'comparison' : 'arithmetic';
        this.openOperands[kind]++;
        const right = this.binary(level + 1);
        this.openOperands[kind]--;
        const name = operator.kind === 'in' ? '@in' : `_${operator.kind}_`;
        left = this.nested(call(operator.offset, name, [left, right]), 1);
        continue;
      }
      const rest: [Token, Expr][] = [[operator, this.binary(level + 1)]];
      while (this.tokens.peek().kind === operator.kind) rest.push([this.tokens.take(), this.binary(level + 1)]);
      left = balance(left, rest);
    }
  }

  private unary(): Expr {
    const { tokens, enders, openOperands } = this;
    if (enders.length + Math.max(openOperands.comparison, openOperands.arithmetic) > MAX_DEPTH) {
      this.issues.abandon(NOWHERE, `expression recursion limit exceeded: ${MAX_DEPTH}`);
    }
    const start = tokens.peek().offset;
    try {
      tokens.require(EXPRESSION_START);
      if (!tokens.sees(EXPRESSION_START)) tokens.deadEnd(0);
      const { kind, offset } = tokens.peek();
      if (kind !== '!' && (kind !== '-' || tokens.sees(NUMBERS, 1))) return this.member();
      let count = 0;
      for (; tokens.peek().kind === kind; count++) {
        if (kind === '-' && !tokens.sees(MEMBER_START, 1)) tokens.deadEnd(1);
        tokens.take();
        tokens.skipStrays(kind === '!' ? EXPRESSION_START : MEMBER_START, () => this.resumePoints(OPERATORS));
      }
      const operand = this.member();
      return count % 2 === 0 ? operand : this.nested(call(offset, `${kind}_`, [operand]), 0);
    } catch (error) {
      return this.recover(error, 'unary', OPERATORS, start);
    }
  }

  private member(): Expr {
    this.openPrimaries++;
    let expr = this.primary();
    this.openPrimaries--;
    try {
      while (this.tokens.sees(SUFFIXES)) {
        expr = this.tokens.peek().kind === '[' ? this.index(expr) : this.selection(expr);
      }
    } catch (error) {
      this.recover(error, 'member', OPERATORS);
    }
    return expr;
  }

  private index(operand: Expr): Expr {
    const { offset } = this.tokens.take();
    const { value, optional } = this.item([']']);
    this.close(']');
    return this.nested(call(offset, optional ? '_[?_]' : '_[_]', [operand, value]), 1);
  }

  private selection(operand: Expr): Expr {
    const { tokens } = this;
    if (!tokens.sees(FIELD_START, 1)) tokens.deadEnd(1);
    const { offset } = tokens.take();
    if (tokens.peek().kind === 'IDENTIFIER' && tokens.peek(1).kind === '(') {
      return this.invocation(tokens.take().text, operand);
    }
    const mode = tokens.accept('?') ? 'optional' : 'value';
    return this.nested({ kind: 'select', operand, field: this.fieldName(), mode, ...at(offset) }, 1);
  }

  private fieldName(): string {
    const start = this.tokens.peek().offset;
    try {
      this.tokens.require(NAMES);
      if (!this.tokens.sees(NAMES)) this.tokens.deadEnd(0);
    } catch (error) {
      this.recover(error, 'field', [...OPERATORS, ...SUFFIXES]);
      this.issues.report(start, 'unsupported ident kind');
      return '';
    }
    const { kind, text, offset } = this.tokens.take();
    if (kind === 'ESC_IDENTIFIER' && this.quotesNames) return text.slice(1, -1);
    if (kind === 'ESC_IDENTIFIER') this.issues.report(offset, "unsupported syntax: '`'");
    return text;
  }

  private invocation(name: string, receiver?: Expr): Expr {
    const { tokens } = this;
    const { offset } = tokens.take();
    const args = receiver ? [receiver] : [];
    tokens.require([...EXPRESSION_START, ')']);
    if (tokens.sees(EXPRESSION_START)) {
      do args.push(this.expression([',', ')']));
      while (tokens.accept(','));
    }
    this.close(')');
    const written = this.nested(call(offset, name, args, receiver !== undefined), receiver ? 1 : 0);
    const macro = this.macros.get(macroKey(name, written.isMethod, args.length));
    const expanded = macro ? macro(written) : written;
    if (expanded instanceof MacroError) return this.invalid(expanded.offset, expanded.message);
    expanded.nesting = written.nesting;
    return expanded;
  }

  private primary(): Expr {
    const { tokens } = this;
    try {
      tokens.require(MEMBER_START);
      if (!tokens.sees(MEMBER_START)) tokens.deadEnd(0);
      const { kind, offset } = tokens.peek();
      if (kind === '.' || kind === 'IDENTIFIER') return this.named();
      if (kind === '[') {
        const items = this.sequence(ITEM_START, ']', () => this.item([',', ']']));
        return this.nested({ kind: 'list', items, ...at(offset) }, 0);
      }
      if (kind === '{') {
        const entries = this.sequence(ITEM_START, '}', () => this.entry());
        return this.nested({ kind: 'map', entries, ...at(offset) }, 0);
      }
      if (tokens.accept('(')) {
        const inner = this.expression([')']);
        this.close(')');
        return inner;
      }
      if (kind === '-' && !tokens.sees(NUMBERS, 1)) tokens.deadEnd(1);
      const negative = tokens.accept('-');
      const value = literalValue(tokens.take(), negative);
      return value instanceof CelError ? this.invalid(offset, value.message) : literal(offset, value);
    } catch (error) {
      return this.recover(error, 'primary', OPERATORS);
    }
  }

  /** A variable, a function call or a message. */
  private named(): Expr {
    const { tokens } = this;
    const start = tokens.peek();
    if (start.kind === '.' && tokens.peek(1).kind !== 'IDENTIFIER') tokens.deadEnd(1);
    const root = tokens.accept('.') ? '.' : '';
    const { text, offset } = tokens.take();
    let ahead = 0;
    while (tokens.peek(ahead).kind === '.' && tokens.peek(ahead + 1).kind === 'IDENTIFIER') ahead += 2;
    if (tokens.peek(ahead).kind === '{') return this.message(root + text);
    if (RESERVED_WORDS.has(text)) this.invalid(start.offset, `reserved identifier: ${text}`);
    return tokens.peek().kind === '(' ? this.invocation(root + text) : identifier(offset, root + text);
  }

  private message(firstName: string): Expr {
    let name = firstName;
    while (this.tokens.peek().kind !== '{') name += this.tokens.take().text;
    const { offset } = this.tokens.peek();
    const fields = this.sequence(FIELD_START, '}', () => {
      const optional = this.tokens.accept('?');
      const field = this.fieldName();
      const colon = this.tokens.peek();
      this.tokens.expect(':', () => EXPRESSION_START);
      return { name: field, offset: colon.offset, optional, value: this.expression([',', '}']) };
    });
    return this.nested({ kind: 'message', name, fields, ...at(offset) }, 0);
  }

  /** What stands between brackets, separated by commas, with perhaps one more at the end. */
  private sequence<T>(start: Kinds, closer: TokenKind, parseOne: () => T): T[] {
    const { tokens } = this;
    const found: T[] = [];
    tokens.take();
    tokens.require([...start, ',', closer]);
    try {
      if (tokens.sees(start)) {
        do found.push(parseOne());
        while (tokens.sees(start, 1) && tokens.accept(','));
      }
    } catch (error) {
      this.recover(error, 'sequence', [...OPERATORS, ',', closer]);
    }
    tokens.require([',', closer]);
    tokens.accept(',');
    this.close(closer);
    return found;
  }

  private item(enders: Kinds): Item {
    this.tokens.require(ITEM_START);
    const optional = this.tokens.accept('?');
    return { value: this.expression(enders), optional };
  }

  private entry(): Item & { key: Expr } {
    const { value: key, optional } = this.item([':']);
    this.tokens.expect(':', () => EXPRESSION_START);
    return { key, value: this.expression([',', '}']), optional };
  }

  private close(closer: TokenKind): void {
    this.tokens.expect(closer, () => [...OPERATORS, ...SUFFIXES, ...(this.enders.at(-1) ?? [])]);
  }

  private nested<T extends Expr>(expr: T, levels: number): T {
    expr.nesting = deepest(children(expr)) + levels;
    if (expr.nesting > MAX_DEPTH) this.issues.abandon(NOWHERE, 'max recursion depth exceeded');
    return expr;
  }

  private resumePoints(own: Kinds): Kinds {
    const operators = this.enders.length > 1 ? OPERATORS : [];
    return [...own, ...this.enders.flat(), ...operators, ...(this.openPrimaries > 0 ? SUFFIXES : [])];
  }

  private recover(error: unknown, rule: string, own: Kinds, offset = this.tokens.peek().offset): Expr {
    this.tokens.recover(error, rule, this.resumePoints(own));
    return literal(offset, null);
  }

  private invalid(offset: number, message: string): Expr {
    this.issues.report(offset, message);
    return literal(offset, null);
  }
}

/** The tree means something only if no issue was reported. Throws Abandoned when a limit is passed. */
export function parse(source: string, macros: ReadonlyMap<string, Macro>, issues: Issues, quotesNames = false): Expr {
  const size = codePointCount(source);
  if (size > MAX_CODE_POINTS) {
    issues.abandon(NOWHERE, `expression code point size exceeds limit: size: ${size}, limit ${MAX_CODE_POINTS}`);
  }
  return new Parser(new TokenStream(source, issues), macros, issues, quotesNames).whole();
}
