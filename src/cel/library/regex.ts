import { type RE2JS, RE2JSSyntaxException } from 're2js';
import { compileRegexp } from '../../machinery/go-regexp.ts';
import { costBySize, regexCost, upTo } from '../cost/model.ts';
import type { Meter } from '../run/meter.ts';
import type { Call } from '../syntax/ast.ts';
import type { Issues } from '../syntax/issues.ts';
import { BOOL, INT, STRING, type Type } from '../types.ts';
import { ArrayList, listOf } from '../values/collections.ts';
import { CelError, NO_SUCH_OVERLOAD, type Result } from '../values/value.ts';
import type { Implementation, Library, Overload } from './declaration.ts';

const WORK_PER_INSTRUCTION = 100;
const WORK_PER_UNICODE_INSTRUCTION = 2000;
const WORK_PER_UNICODE_CLASS = 20_000;
const WORK_PER_FOLDED_RANGE = 200_000;
const MAX_REPEAT = 1000;
const PATTERN_PART = /\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]])*\]?|\{(\d+)(?:,(\d*))?\}|./gs;

/** About how many instructions a pattern becomes once its `{n,m}` are written out. It is known before compiling. */
function expandedSize(pattern: string): number {
  const groupStarts: number[] = [];
  let size = 0;
  let last = 0;
  for (const [part, least, most] of pattern.matchAll(PATTERN_PART)) {
    if (part === '(') groupStarts.push(size);
    if (least !== undefined) size += last * (Math.min(Number(most || least) || 1, MAX_REPEAT) - 1);
    last = part === ')' ? size - (groupStarts.pop() ?? size) : 1;
    size++;
  }
  // Repeats that multiply beyond the limit are a syntax error, found before anything is written out.
  return Math.min(size, pattern.length * MAX_REPEAT);
}

/** Classes such as `\pL` are large, and ignoring case in a range beyond ASCII visits each of its characters. */
export function compilationWork(pattern: string): number {
  const classes = pattern.match(/\\p/gi)?.length ?? 0;
  const foldedRanges = /\(\?[msU]*i/.test(pattern) ? (pattern.match(/-(?:\\x\{|[\u0100-\uffff])/g)?.length ?? 0) : 0;
  const instructions = expandedSize(pattern) * (classes > 0 ? WORK_PER_UNICODE_INSTRUCTION : WORK_PER_INSTRUCTION);
  return instructions + classes * WORK_PER_UNICODE_CLASS + foldedRanges * WORK_PER_FOLDED_RANGE;
}

function compile(pattern: string, meter: Meter): RE2JS | CelError {
  meter.spend((10 + pattern.length) * WORK_PER_INSTRUCTION);
  meter.spend(compilationWork(pattern));
  try {
    return compileRegexp(pattern);
  } catch (error) {
    if (!(error instanceof RE2JSSyntaxException)) throw error;
    return new CelError(error.message.endsWith('`') ? error.message : `${error.message}: \`\``);
  }
}

/** At worst, every instruction is tried at every character. */
const searchWork = (regex: RE2JS, length: number): number => (length * regex.programSize()) / 2;

type Search = (regex: RE2JS, text: string, limit: number, meter: Meter) => Result;

const matches: Search = (regex, text) => regex.test(text);

const find: Search = (regex, text) => {
  const matcher = regex.matcher(text);
  return matcher.find() ? text.slice(matcher.start(), matcher.end()) : '';
};

const findAll: Search = (regex, text, limit, meter) => {
  const found: string[] = [];
  const matcher = regex.matcher(text);
  // `a*b|a` reads all the rest for each short match. That takes an open-ended repeat with something after it.
  const mayReadAhead = /[*+]|,\}/.test(regex.pattern().replace(/(?<!\))[*+]$/, ''));
  let previousEnd = -1;
  while (found.length !== limit && matcher.find()) {
    const [start, end] = [matcher.start(), matcher.end()];
    meter.spend(50 + searchWork(regex, mayReadAhead ? text.length - end : 1));
    if (end > start || start !== previousEnd) found.push(text.slice(start, end));
    previousEnd = end;
  }
  return new ArrayList(found);
};

/** The arguments are the text, the pattern and perhaps a limit. A constant pattern is compiled once. */
function searchFunction(name: string, parameters: Type[], result: Type, search: Search, errorPrefix = ''): Overload {
  const implement =
    (regexFor: (pattern: string, meter: Meter) => RE2JS | CelError): Implementation =>
    (...args) => {
      const [text, pattern, limit] = args as [string, string, unknown];
      const meter = args.at(-1) as Meter;
      const regex = regexFor(pattern, meter);
      if (regex instanceof CelError) return new CelError(errorPrefix + regex.message);
      meter.spend(searchWork(regex, text.length));
      return search(regex, text, typeof limit === 'bigint' ? Number(limit) : -1, meter);
    };
  return {
    name,
    isMethod: true,
    parameters,
    result,
    cost: costBySize(regexCost, result === BOOL ? undefined : (text) => upTo(text.max)),
    run: implement(compile),
    prepare(pattern, meter) {
      if (typeof pattern !== 'string') return implement(compile);
      const regex = compile(pattern, meter);
      return regex instanceof CelError ? regex : implement(() => regex);
    },
  };
}

/** Kubernetes checks the first argument in parentheses, which in `matches(text, pattern)` is the text. */
function validate({ isMethod, args }: Call, issues: Issues, meter: Meter): void {
  const arg = args[isMethod ? 1 : 0];
  if (arg?.kind === 'literal' && typeof arg.value === 'string' && compile(arg.value, meter) instanceof CelError) {
    issues.report(arg.offset, 'invalid matches argument');
  }
}

export function regex(isRevised: boolean): Library {
  const test: Overload = {
    ...searchFunction('matches', [STRING, STRING], BOOL, matches),
    validate,
    mismatch: () => NO_SUCH_OVERLOAD,
  };
  const illegal = 'Illegal regex: ';
  return {
    overloads: [
      test,
      { ...test, isMethod: false, cost: isRevised ? test.cost : undefined },
      searchFunction('find', [STRING, STRING], STRING, find, illegal),
      searchFunction('findAll', [STRING, STRING], listOf(STRING), findAll, illegal),
      searchFunction('findAll', [STRING, STRING, INT], listOf(STRING), findAll, illegal),
    ],
  };
}
