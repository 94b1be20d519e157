// A number of pods, given as a count or as a percentage.
import type { Check } from '../../machinery/validation/check.ts';
import { percent } from '../../machinery/validation/formats.ts';

type Share = number | string | undefined;

/** The number in a share, and 0 for one that is malformed. */
export function amountOf(share: Share): number {
  if (typeof share !== 'string') return share ?? 0;
  return /^(\d+%|[+-]?\d+)$/.test(share) ? Number.parseInt(share, 10) : 0;
}

export function checkShare(share: Share, check: Check): void {
  if (typeof share === 'string') check.matches(share, percent);
  else check.nonNegative(share);
}

/** For a share of the pods that exist, which cannot be more than all of them. */
export function checkPartialShare(share: Share, check: Check): void {
  checkShare(share, check);
  if (typeof share === 'string' && share.endsWith('%'))
    check.holds(amountOf(share) <= 100, share, 'must not be greater than 100%');
}

/** A rolling update as messages show it. */
export const withZeroShares = ({
  maxUnavailable = 0,
  maxSurge = 0,
}: {
  maxUnavailable?: Share;
  maxSurge?: Share;
}): object => ({
  maxUnavailable,
  maxSurge,
});
