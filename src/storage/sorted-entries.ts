import { compareText, sortsByCodeUnit } from '../machinery/text-order.ts';
import type { Entry } from './entry.ts';

const PAGE_SIZE = 512;

/** The first index in `0..length` at which `isBefore` is false. */
export function lowerBound(length: number, isBefore: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Entries in the order of their keys, in pages so that an insertion moves little. No page is empty. */
export class SortedEntries {
  private readonly pages: Entry[][] = [];

  get isEmpty(): boolean {
    return this.pages.length === 0;
  }

  /** Where `key` is or belongs. */
  private locate(key: string): [pageIndex: number, index: number] {
    const { pages } = this;
    const isBefore = sortsByCodeUnit(key)
      ? (entry: Entry): boolean => entry.key < key
      : (entry: Entry): boolean => compareText(entry.key, key) < 0;
    const beginsBy = (first: Entry): boolean => isBefore(first) || first.key === key;
    const pageIndex = Math.max(lowerBound(pages.length, (i) => beginsBy(pages[i]?.[0] as Entry)) - 1, 0);
    const page = pages[pageIndex] ?? [];
    return [pageIndex, lowerBound(page.length, (i) => isBefore(page[i] as Entry))];
  }

  set(entry: Entry): void {
    const [pageIndex, index] = this.locate(entry.key);
    const page = this.pages[pageIndex];
    if (!page) this.pages.push([entry]);
    else if (page[index]?.key === entry.key) page[index] = entry;
    else {
      page.splice(index, 0, entry);
      if (page.length > PAGE_SIZE) this.pages.splice(pageIndex + 1, 0, page.splice(PAGE_SIZE / 2));
    }
  }

  delete(key: string): void {
    const [pageIndex, index] = this.locate(key);
    const page = this.pages[pageIndex];
    if (page?.[index]?.key !== key) return;
    page.splice(index, 1);
    if (page.length === 0) this.pages.splice(pageIndex, 1);
  }

  /** Visits the keys in `from <= key < to` until `visit` returns false. */
  scan(from: string, to: string | undefined, visit: (entry: Entry) => boolean): void {
    const [firstPage, firstIndex] = this.locate(from);
    const [lastPage, endIndex] = to === undefined ? [this.pages.length, 0] : this.locate(to);
    for (let pageIndex = firstPage; pageIndex <= lastPage; pageIndex++) {
      const page = this.pages[pageIndex] ?? [];
      const end = pageIndex === lastPage ? endIndex : page.length;
      for (let index = pageIndex === firstPage ? firstIndex : 0; index < end; index++) {
        if (!visit(page[index] as Entry)) return;
      }
    }
  }

  /** How many keys are less than `key`, or how many there are. */
  rank(key: string | undefined): number {
    const [pageIndex, index] = key === undefined ? [this.pages.length, 0] : this.locate(key);
    let count = index;
    for (let before = 0; before < pageIndex; before++) count += (this.pages[before] as Entry[]).length;
    return count;
  }
}
