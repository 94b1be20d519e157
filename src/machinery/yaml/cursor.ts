import { DecodeError } from '../json/exact-parser.ts';
import { FORBIDDEN_CHARACTER } from './text.ts';

/** No text holds a NUL, so it can stand for the end. */
export const END = 0;
export const TAB = 0x09;
export const SPACE = 0x20;
export const HASH = 0x23;

export const isBlank = (code: number): boolean => code === SPACE || code === TAB;

/** YAML 1.1 also breaks lines at NEL, LS and PS. */
export const isBreak = (code: number): boolean =>
  code < 0x85 ? code === 0x0a || code === 0x0d : code === 0x85 || code === 0x2028 || code === 0x2029;

export const endsLine = (code: number): boolean => code === END || isBreak(code);
export const endsWord = (code: number): boolean => code <= SPACE || (code >= 0x85 && isBreak(code));

/** Go leaves the line out where it is the first. */
export const syntaxError = (line: number, problem: string): DecodeError =>
  new DecodeError(line > 0 ? `yaml: line ${line}: ${problem}` : `yaml: ${problem}`);

const REST_OF_LINE = /[^\0\n\r\x85\u2028\u2029]*/y;

/** A place in a YAML text. Lines and columns count from 0. */
export class Cursor {
  readonly text: string;
  at = 0;
  lineStart = 0;

  constructor(
    text: string,
    public line: number,
  ) {
    if (FORBIDDEN_CHARACTER.test(text)) throw syntaxError(0, 'control characters are not allowed');
    this.text = `${text}\0\0`;
  }

  get column(): number {
    return this.at - this.lineStart;
  }

  code(ahead = 0): number {
    return this.text.charCodeAt(this.at + ahead);
  }

  /** Moves past what a sticky pattern matches here, and returns that. */
  take(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return '';
    const start = this.at;
    this.at = pattern.lastIndex;
    return this.text.slice(start, this.at);
  }

  takeRestOfLine(): string {
    return this.take(REST_OF_LINE);
  }

  /** Moves past a line break, if there is one, and returns it as a scalar holds it. */
  takeBreak(): string {
    const code = this.code();
    if (!isBreak(code)) return '';
    this.at += code === 0x0d && this.code(1) === 0x0a ? 2 : 1;
    this.line++;
    this.lineStart = this.at;
    return code > 0x85 ? String.fromCharCode(code) : '\n';
  }

  skipBlanks(): void {
    while (isBlank(this.code())) this.at++;
  }

  /** Moves to the next line, past nothing but blanks and a comment. */
  finishLine(): void {
    this.skipBlanks();
    if (this.code() === HASH) this.takeRestOfLine();
    if (!endsLine(this.code())) this.fail('did not find expected comment or line break');
    this.takeBreak();
  }

  /** Whether `---` or `...` begins the line here. */
  isAtDocumentMarker(): boolean {
    const { text, at } = this;
    // Every line is asked, and looking at one character is far quicker than `startsWith`.
    if (at !== this.lineStart || (text[at] !== '-' && text[at] !== '.')) return false;
    return (text.startsWith('---', at) || text.startsWith('...', at)) && endsWord(this.code(3));
  }

  fail(problem: string): never {
    throw syntaxError(this.line && this.line + 1, problem);
  }
}
