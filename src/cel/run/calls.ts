import type { Overload } from '../library/declaration.ts';
import { parameterOf, type Type } from '../types.ts';
import { ListValue } from '../values/collections.ts';
import { CelError, type Result, scanWork, typeOf, type Value } from '../values/value.ts';
import type { Evaluate, Frame } from './frame.ts';

const WORK_PER_CALL = 20;
const WORK_TO_START_PARSING = 100;
const WORK_TO_PARSE_CHARACTER = 5;
/** Parsers throw, and so capture a stack. */
const WORK_TO_FAIL_PARSING = 1500;

type Guard = (value: Result) => boolean;

const anything: Guard = () => true;

/** A list is judged by its first item. */
function guardFor(type: Type, ignoresItems = false): Guard {
  switch (type.kind) {
    case 'dyn':
    case 'parameter':
      return anything;
    case 'string':
      return (value) => typeof value === 'string';
    case 'int':
      return (value) => typeof value === 'bigint';
    case 'list': {
      const isItem = ignoresItems ? anything : guardFor(parameterOf(type));
      return (value) => value instanceof ListValue && (value.size === 0 || isItem(value.at(0)));
    }
    default:
      return (value) => !(value instanceof CelError) && typeOf(value).name === type.name;
  }
}

/** Calls an overload, or gives undefined if the arguments do not fit it. Few functions have `more` than two. */
type Attempt = (frame: Frame, first: Value, second: Value, more: readonly Value[]) => Result | undefined;

const orNull = (result: Result): Value => (result instanceof CelError ? null : result);
const textLength = (value: Value): number => (typeof value === 'string' ? value.length : 0);

function attemptOf(overload: Overload, isOnlyCandidate: boolean): Attempt {
  const { name, parameters, run, parsesText } = overload;
  if (!run) throw new Error(`${name} is for the planner to implement`);
  const cost = isOnlyCandidate || !overload.cost?.needsStaticTypes ? overload.cost : undefined;
  const count = parameters.length;
  const [fitsFirst = anything, fitsSecond = anything, ...fitMore] = parameters.map((type) =>
    guardFor(type, overload.ignoresItemTypes),
  );
  return (frame, first, second, more) => {
    if (!fitsFirst(first) || !fitsSecond(second)) return undefined;
    if (count > 2 && !fitMore.every((fits, index) => fits(more[index] ?? null))) return undefined;
    frame.charge(cost ? (cost.actual?.(first, second, frame) ?? 0) : 1);
    frame.spend(WORK_PER_CALL + scanWork(first) + scanWork(second));
    if (parsesText)
      frame.spend(WORK_TO_START_PARSING + (textLength(first) + textLength(second)) * WORK_TO_PARSE_CHARACTER);
    let result: Result;
    if (count === 2) result = run(first, second, frame);
    else if (count === 1) result = run(first, frame);
    else result = count === 0 ? run(frame) : run(first, second, ...more, frame);
    if (parsesText && (result === false || result instanceof CelError)) frame.spend(WORK_TO_FAIL_PARSING);
    if (cost?.ofResult) frame.charge(cost.ofResult(orNull(result)));
    return result;
  };
}

const NO_MORE: readonly Value[] = [];

function evaluateAll(operands: readonly Evaluate[], frame: Frame): readonly Value[] | CelError {
  const values = operands.map((operand) => operand(frame));
  return values.find((value) => value instanceof CelError) ?? (values as Value[]);
}

/** A call that needs all its arguments. The overload is chosen by their values, since types may be dynamic. */
export function strictCall(name: string, overloads: readonly Overload[], operands: readonly Evaluate[]): Evaluate {
  const attempts = overloads.map((overload) => attemptOf(overload, overloads.length === 1));
  const mismatch = overloads[0]?.mismatch;
  const count = operands.length;
  const [firstOperand, secondOperand, ...moreOperands] = operands;
  const cost = overloads.length === 1 ? overloads[0]?.cost : undefined;
  /** A call that fails is still charged, with an error counting as a value of size 1. */
  const fail = (frame: Frame, error: CelError, first: Result, second: Result): CelError => {
    frame.spend(WORK_PER_CALL + scanWork(orNull(first)) + scanWork(orNull(second)));
    if (count <= 2) frame.charge(cost?.actual?.(orNull(first), orNull(second), frame) ?? 1);
    return error;
  };
  return (frame) => {
    const first = firstOperand ? firstOperand(frame) : null;
    const second = secondOperand ? secondOperand(frame) : null;
    const more = count > 2 ? evaluateAll(moreOperands, frame) : NO_MORE;
    if (first instanceof CelError) return fail(frame, first, first, second);
    if (second instanceof CelError) return fail(frame, second, first, second);
    if (more instanceof CelError) return fail(frame, more, first, second);
    for (const attempt of attempts) {
      const result = attempt(frame, first, second, more);
      if (result !== undefined) return result;
    }
    const types = [first, second, ...more].slice(0, count).map((arg) => typeOf(arg).name);
    const error = mismatch?.(name, first) ?? new CelError(`no such overload: ${name}(${types.join(', ')})`);
    return fail(frame, error, first, second);
  };
}
