import { type RE2JS, RE2JSSyntaxException } from 're2js';
import { compilationWork } from '../../cel/library/regex.ts';
import { compileRegexp } from '../../machinery/go-regexp.ts';

/** Each is about a second of the thread at worst. */
const MAX_COMPILATION_WORK = 10_000_000;
const MAX_MATCH_WORK = 50_000_000;

/** Users' regular expressions, each compiled once. */
export class Patterns {
  private readonly compiled = new Map<string, RE2JS | string>();

  /** The expression, or why it is refused. */
  compile(pattern: string): RE2JS | string {
    let known = this.compiled.get(pattern);
    if (known === undefined) {
      known = compile(pattern);
      this.compiled.set(pattern, known);
    }
    return known;
  }

  /** About what `test` would take. At worst, every instruction is tried at every character. */
  workFor(pattern: string, text: string): number {
    const expression = this.compiled.get(pattern);
    if (expression === undefined) return compilationWork(pattern);
    return typeof expression === 'string' ? 0 : Math.min(text.length * expression.programSize(), MAX_MATCH_WORK);
  }

  /** `undefined` if finding out could take too long. */
  test(pattern: string, text: string): boolean | undefined {
    const expression = this.compile(pattern);
    if (typeof expression === 'string') return false;
    return text.length * expression.programSize() > MAX_MATCH_WORK ? undefined : expression.test(text);
  }
}

function compile(pattern: string): RE2JS | string {
  if (pattern.length > 100_000 || compilationWork(pattern) > MAX_COMPILATION_WORK)
    return 'error parsing regexp: expression too large';
  try {
    return compileRegexp(pattern);
  } catch (error) {
    if (!(error instanceof RE2JSSyntaxException)) throw error;
    return error.message;
  }
}
