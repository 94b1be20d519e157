const MAX_REPORTED = 100;
const MAX_SNIPPET_BYTES = 16384;

/** The offset of an issue with the expression as a whole. */
export const NOWHERE = -1;

/** Ends a compilation whose reason is already among its issues. */
export class Abandoned extends Error {}

/** Collects compile errors, and writes them as clients of Kubernetes know them. */
export class Issues {
  private readonly reported: { offset: number; message: string }[] = [];
  count = 0;

  constructor(private readonly source: string) {}

  report(offset: number, message: string): void {
    if (++this.count <= MAX_REPORTED) this.reported.push({ offset, message });
  }

  abandon(offset: number, message: string): never {
    this.report(offset, message);
    throw new Abandoned();
  }

  toString(): string {
    const lines = this.reported
      .toSorted((left, right) => left.offset - right.offset)
      .map(({ offset, message }) => this.display(offset, message));
    if (this.count > MAX_REPORTED) lines.push(`${this.count - MAX_REPORTED} more errors were truncated`);
    return lines.join('\n');
  }

  private display(offset: number, message: string): string {
    if (offset === NOWHERE) return `ERROR: <input>:-1:0: ${message}`;
    const earlierLines = this.source.slice(0, offset).split('\n');
    const before = earlierLines.at(-1) ?? '';
    const [after = ''] = this.source.slice(offset).split('\n', 1);
    const columns = [...before];
    const heading = `ERROR: <input>:${earlierLines.length}:${columns.length + 1}: ${message}`;
    if (this.source === '' || Buffer.byteLength(before + after) > MAX_SNIPPET_BYTES) return heading;
    // Full-width marks keep the caret in line under wide characters.
    const dots = columns.map((character) => (character > '\x7f' ? '\uff0e' : '.')).join('');
    const caret = after.charAt(0) > '\x7f' ? '\uff3e' : '^';
    return `${heading}\n | ${(before + after).replaceAll('\t', ' ')}\n | ${dots}${caret}`;
  }
}
