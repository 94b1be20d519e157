// Versions as semver.org 2.0.0 has them.

type Part = bigint | string;

export interface SemanticVersion {
  readonly numbers: readonly bigint[];
  readonly prerelease: readonly Part[];
}

export const ZERO_VERSION: SemanticVersion = { numbers: [0n, 0n, 0n], prerelease: [] };

const isWord = (part: string): boolean => /^[\dA-Za-z-]+$/.test(part);
const isDigits = (part: string): boolean => /^\d+$/.test(part);
const isNumber = (part: string): boolean => /^(?:0|[1-9]\d{0,19})$/.test(part) && BigInt(part) < 2n ** 64n;

/** `undefined` if it is none. */
export function parseSemanticVersion(text: string): SemanticVersion | undefined {
  const [, core = '', early, build] = /^([^+-]*)(?:-([^+]*))?(?:\+(.*))?$/s.exec(text) ?? [];
  const [numbers, prerelease] = [core.split('.'), early?.split('.') ?? []];
  const isValid =
    numbers.length === 3 &&
    numbers.every(isNumber) &&
    prerelease.every((part) => (isDigits(part) ? isNumber(part) : isWord(part))) &&
    (build?.split('.') ?? []).every(isWord);
  if (!isValid) return undefined;
  return { numbers: numbers.map(BigInt), prerelease: prerelease.map((part) => (isDigits(part) ? BigInt(part) : part)) };
}

function compareParts(left: readonly Part[], right: readonly Part[]): number {
  const index = left.findIndex((part, at) => part !== right[at]);
  const [a, b] = [left[index], right[index]];
  if (a === undefined || b === undefined) return left.length - right.length;
  if (typeof a !== typeof b) return typeof a === 'bigint' ? -1 : 1;
  return a < b ? -1 : 1;
}

/** Negative if `left` is the older. */
export const compareSemanticVersions = (left: SemanticVersion, right: SemanticVersion): number =>
  compareParts(left.numbers, right.numbers) ||
  Number(left.prerelease.length === 0) - Number(right.prerelease.length === 0) ||
  compareParts(left.prerelease, right.prerelease);
