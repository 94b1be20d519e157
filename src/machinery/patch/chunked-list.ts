import type { Json } from '../json/value.ts';

export const CHUNK_LENGTH = 2048;

/** A long list in chunks, so that adding or removing an item moves only those of its own chunk. */
export class ChunkedList {
  length: number;
  private readonly chunks: Json[][] = [];

  constructor(items: readonly Json[]) {
    this.length = items.length;
    for (let at = 0; at <= items.length; at += CHUNK_LENGTH) this.chunks.push(items.slice(at, at + CHUNK_LENGTH));
  }

  at(index: number): Json | undefined {
    const [chunk, within] = this.find(index);
    return chunk[within];
  }

  /** As an array's, for one item at most. */
  splice(index: number, removed: 0 | 1, ...added: [] | [Json]): Json[] {
    const [chunk, within] = this.find(index);
    this.length += added.length - removed;
    return chunk.splice(within, removed, ...added);
  }

  /** Makes `list` hold these items, and no others. */
  copyTo(list: Json[]): void {
    list.length = 0;
    for (const chunk of this.chunks) for (const item of chunk) list.push(item);
  }

  /** The place after the last item is in the last chunk. */
  private find(index: number): [chunk: Json[], within: number] {
    let [place, within] = [0, index];
    for (; place < this.chunks.length - 1 && within >= (this.chunks[place] as Json[]).length; place++)
      within -= (this.chunks[place] as Json[]).length;
    return [this.chunks[place] as Json[], within];
  }
}
