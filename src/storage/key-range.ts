import { compareText } from '../machinery/text-order.ts';

/** The keys in `from <= key < to`. */
export interface KeyRange {
  readonly from: string;
  readonly to?: string;
}

export const isInRange = (key: string, { from, to }: KeyRange): boolean =>
  compareText(key, from) >= 0 && (to === undefined || compareText(key, to) < 0);
