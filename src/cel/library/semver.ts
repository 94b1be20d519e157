import { quote } from '../../machinery/errors/status-error.ts';
import type { Meter } from '../run/meter.ts';
import { BOOL, INT, STRING, type Type } from '../types.ts';
import { objectType } from '../values/collections.ts';
import { CelError, MAX_UINT, NO_SUCH_OVERLOAD, scanWork, type Value, ValueObject } from '../values/value.ts';
import { comparisonMethods } from './comparable.ts';
import { func, type Library, method, PARSER } from './declaration.ts';

const SEMVER = objectType<Semver>('kubernetes.Semver');
const NUMBER_NAMES = ['major', 'minor', 'patch'] as const;

type Part = bigint | string;

class Semver extends ValueObject {
  constructor(
    readonly numbers: readonly bigint[],
    readonly prerelease: readonly Part[],
  ) {
    super();
  }

  get type(): Type {
    return SEMVER;
  }

  equals(other: Value, meter: Meter): boolean | CelError {
    return other instanceof Semver ? compareVersions(this, other, meter) === 0 : NO_SUCH_OVERLOAD;
  }
}

function compareParts(left: readonly Part[], right: readonly Part[], meter: Meter): number {
  for (const [index, a] of left.entries()) {
    meter.spendOnItems(scanWork(a));
    const b = right[index];
    if (b === undefined) return 1;
    if (typeof a !== typeof b) return typeof a === 'bigint' ? -1 : 1;
    if (a !== b) return a < b ? -1 : 1;
  }
  return left.length < right.length ? -1 : 0;
}

function compareVersions(left: Semver, right: Semver, meter: Meter): number {
  return (
    compareParts(left.numbers, right.numbers, meter) ||
    Number(left.prerelease.length === 0) - Number(right.prerelease.length === 0) ||
    compareParts(left.prerelease, right.prerelease, meter)
  );
}

class SemverError extends Error {}

function readNumber(digits: string, what: string): bigint {
  if (/^0./.test(digits)) throw new SemverError(`${what} must not contain leading zeroes ${quote(digits)}`);
  if (digits !== '' && digits.length <= 20 && BigInt(digits) <= MAX_UINT) return BigInt(digits);
  throw new SemverError(
    `strconv.ParseUint: parsing ${quote(digits)}: ${digits ? 'value out of range' : 'invalid syntax'}`,
  );
}

function requireWord(word: string, what: string, whenEmpty: string): void {
  if (word === '') throw new SemverError(whenEmpty);
  if (/[^a-z\d-]/i.test(word)) throw new SemverError(`Invalid character(s) found in ${what} ${quote(word)}`);
}

/** The last of at most three parts keeps its dots. */
const splitInThree = (text: string): string[] =>
  (/^([^.]*)(?:\.([^.]*))?(?:\.(.*))?/s.exec(text) ?? []).slice(1).filter((part) => part !== undefined);

function parse(text: string): Semver {
  if (text === '') throw new SemverError('Version string empty');
  const [major = '', minor = '', rest] = splitInThree(text);
  if (rest === undefined) throw new SemverError('No Major.Minor.Patch elements found');
  const [, patch = '', prerelease, build] = /^([^+-]*)(?:-([^+]*))?(?:\+(.*))?/s.exec(rest) ?? [];
  const numbers = [major, minor, patch].map((digits, index) => {
    const name = NUMBER_NAMES[index] ?? '';
    if (/\D/.test(digits)) throw new SemverError(`Invalid character(s) found in ${name} number ${quote(digits)}`);
    return readNumber(digits, `${name.charAt(0).toUpperCase()}${name.slice(1)} number`);
  });
  const parts = (prerelease?.split('.') ?? []).map((word) => {
    requireWord(word, 'prerelease', 'Prerelease is empty');
    return /\D/.test(word) ? word : readNumber(word, 'Numeric PreRelease version');
  });
  for (const word of build?.split('.') ?? []) requireWord(word, 'build meta data', 'Build meta data is empty');
  return new Semver(numbers, parts);
}

/** Allows a leading `v`, leading zeros and missing numbers. */
function normalize(text: string): string {
  const parts = splitInThree(text.replace(/^v/, '')).map((part) =>
    part.length > 1 ? part.replace(/^0+/, '').replace(/^(?!\d)/, '0') : part,
  );
  if (parts.length < 3 && /[+-]/.test(parts.at(-1) ?? '')) {
    throw new SemverError('short version cannot contain PreRelease/Build meta data');
  }
  return [...parts, '0', '0'].slice(0, 3).join('.');
}

function toSemver(text: string, lenient: boolean): Semver | CelError {
  try {
    return parse(lenient ? normalize(text) : text);
  } catch (error) {
    if (error instanceof SemverError) return new CelError(error.message);
    throw error;
  }
}

export const semver = (): Library => ({
  overloads: [
    func('semver', [STRING], SEMVER, (text) => toSemver(text, false), PARSER),
    func('semver', [STRING, BOOL], SEMVER, toSemver, PARSER),
    func('isSemver', [STRING], BOOL, (text) => toSemver(text, false) instanceof Semver, PARSER),
    func('isSemver', [STRING, BOOL], BOOL, (text, lenient) => toSemver(text, lenient) instanceof Semver, PARSER),
    ...NUMBER_NAMES.map((name, index) =>
      method(name, [SEMVER], INT, ({ numbers }) => BigInt.asIntN(64, numbers[index] ?? 0n)),
    ),
    ...comparisonMethods(SEMVER, compareVersions),
  ],
});
