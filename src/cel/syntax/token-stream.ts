import { Abandoned, type Issues, NOWHERE } from './issues.ts';
import { TOKEN_KINDS, type Token, type TokenKind, tokenize } from './lexer.ts';

export type Kinds = readonly TokenKind[];

const MAX_SYNTAX_ERRORS = 100;
const MAX_RECOVERIES = 30;
const MAX_SKIPPED_TOKENS = 256;

/** Unwinds to the nearest rule of the grammar, which calls `recover`. */
class Mismatch extends Error {}

const quote = (text: string): string =>
  `'${text.replaceAll('\n', '\\n').replaceAll('\r', '\\r').replaceAll('\t', '\\t')}'`;

function describe(kinds: Kinds): string {
  const names = TOKEN_KINDS.filter((kind) => kinds.includes(kind)).map((kind) =>
    /[A-Z]/.test(kind) ? kind : `'${kind}'`,
  );
  return names.length === 1 ? names.join() : `{${names.join(', ')}}`;
}

/**
 * The parser's cursor, and what it does about a token that does not fit: drop it, imagine a missing one, or skip ahead.
 * Clients see every error that follows from these choices, so they are the ones that an ANTLR parser makes.
 */
export class TokenStream {
  private readonly tokens: Token[];
  private readonly end: Token;
  private position = 0;
  private errors = 0;
  private recoveries = 0;
  /** After an error, nothing more is reported until a token fits. */
  private quiet = false;
  private lastRecovery = '';

  constructor(
    private readonly source: string,
    private readonly issues: Issues,
  ) {
    this.end = { kind: '<EOF>', text: '<EOF>', offset: source.length };
    this.tokens = tokenize(source, (offset, message) => this.syntaxError(offset, message));
  }

  peek(ahead = 0): Token {
    return this.tokens[this.position + ahead] ?? this.end;
  }

  sees(kinds: Kinds, ahead = 0): boolean {
    return kinds.includes(this.peek(ahead).kind);
  }

  take(): Token {
    this.quiet = false;
    return this.tokens[this.position++] ?? this.end;
  }

  accept(kind: TokenKind): boolean {
    const fits = this.peek().kind === kind;
    if (fits) this.take();
    return fits;
  }

  /** Takes a token of this kind. If one of `following` comes instead, it is taken to be missing. */
  expect(kind: TokenKind, following: () => Kinds): void {
    if (this.accept(kind)) return;
    this.countRecovery();
    if (this.dropStray([kind])) this.take();
    else if (this.sees(following())) this.complain(`missing ${describe([kind])} at ${quote(this.peek().text)}`);
    else this.mismatch([kind]);
  }

  /** Makes sure that one of several alternatives can start here. */
  require(kinds: Kinds): void {
    if (!this.quiet && !this.sees(kinds) && !this.dropStray(kinds)) this.mismatch(kinds);
  }

  /** Within a repetition, skips whatever neither continues nor ends it. */
  skipStrays(kinds: Kinds, resumeAt: () => Kinds): void {
    if (this.quiet || this.sees(kinds)) return;
    this.complainOfStray(kinds);
    this.skipTo([...kinds, ...resumeAt()], Number.POSITIVE_INFINITY);
  }

  /** This token, or it and the next, start no alternative. */
  deadEnd(ahead: 0 | 1): never {
    const culprit = this.peek(ahead);
    const first = this.peek();
    const blanks = this.source.slice(first.offset, culprit.offset).replace(/\S/g, '');
    const text = ahead === 0 ? first.text : first.text + blanks + (culprit === this.end ? '' : culprit.text);
    const keyword = /^.(true|false|null)$/.exec(text)?.[1];
    this.complain(
      keyword ? `mismatched input '${keyword}' expecting IDENTIFIER` : `no viable alternative at input ${quote(text)}`,
      culprit,
    );
    throw new Mismatch();
  }

  /** Skips to a token at which some enclosing rule can go on. */
  recover(error: unknown, rule: string, resumeAt: Kinds): void {
    if (!(error instanceof Mismatch)) throw error;
    this.countRecovery();
    if (this.lastRecovery === `${rule} ${this.position}`) this.position++;
    this.lastRecovery = `${rule} ${this.position}`;
    this.skipTo(resumeAt, MAX_SKIPPED_TOKENS);
  }

  private skipTo(kinds: Kinds, limit: number): void {
    for (let skipped = 0; this.peek() !== this.end && !this.sees(kinds); skipped++, this.position++) {
      if (skipped === limit) this.issues.abandon(NOWHERE, `error recovery token lookahead limit exceeded: ${limit}`);
    }
  }

  private dropStray(kinds: Kinds): boolean {
    if (!this.sees(kinds, 1)) return false;
    this.complainOfStray(kinds);
    this.take();
    return true;
  }

  private complainOfStray(kinds: Kinds): void {
    this.complain(`extraneous input ${quote(this.peek().text)} expecting ${describe(kinds)}`);
  }

  private mismatch(kinds: Kinds): never {
    this.complain(`mismatched input ${quote(this.peek().text)} expecting ${describe(kinds)}`);
    throw new Mismatch();
  }

  private complain(message: string, culprit = this.peek()): void {
    if (!this.quiet) this.syntaxError(culprit.offset, message);
    this.quiet = true;
  }

  private countRecovery(): void {
    if (this.recoveries++ < MAX_RECOVERIES) return;
    this.syntaxError(this.peek().offset, `error recovery attempt limit exceeded: ${MAX_RECOVERIES}`);
    throw new Abandoned();
  }

  private syntaxError(offset: number, message: string): void {
    if (this.errors++ === MAX_SYNTAX_ERRORS) {
      this.issues.abandon(offset, `Syntax error: More than ${MAX_SYNTAX_ERRORS} syntax errors`);
    }
    this.issues.report(offset, `Syntax error: ${message}`);
  }
}
