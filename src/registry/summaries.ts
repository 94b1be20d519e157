// Every entry has a summary, and a full collection pauses the server by the number of objects on the heap. So one is
// kept to two objects.
import type { Summary } from '../storage/entry.ts';

const MAX_SHARED = 1024;
const MAX_SHARED_LENGTH = 1024;

/** Each value follows its length and a space, so it may hold anything. */
export const joinFields = (values: readonly string[]): string =>
  values.map((value) => `${value.length} ${value}`).join('');

export function fieldAt(joined: string, index: number): string {
  let [start, end] = [0, 0];
  for (let field = 0; field <= index; field++) {
    start = joined.indexOf(' ', end) + 1;
    end = start + Number(joined.slice(end, start - 1));
  }
  return joined.slice(start, end);
}

/** The objects of one owner mostly have the same labels, and come one after the other. */
export class SharedLabels {
  private readonly byText = new Map<string, Summary['labels']>();

  of(labels: Summary['labels']): Summary['labels'] {
    const text = labels && JSON.stringify(labels);
    if (!text || text.length > MAX_SHARED_LENGTH) return labels;
    if (!this.byText.has(text)) {
      if (this.byText.size === MAX_SHARED) this.byText.clear();
      this.byText.set(text, JSON.parse(text));
    }
    return this.byText.get(text);
  }
}
