// Every entry has a summary, and a full collection pauses the server by the number of objects on the heap. So one is
// kept to two objects.
import type { Summary } from '../storage/entry.ts';

/** Half a surrogate pair, which no decoded text holds. */
const SEPARATOR = '\ud800';
const MAX_SHARED = 1024;
const MAX_SHARED_LENGTH = 1024;

export const joinFields = (values: readonly string[]): string => values.join(SEPARATOR);

export function fieldAt(joined: string, index: number): string {
  let start = 0;
  for (let skipped = 0; skipped < index; skipped++) start = joined.indexOf(SEPARATOR, start) + 1;
  const end = joined.indexOf(SEPARATOR, start);
  return joined.slice(start, end < 0 ? undefined : end);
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
