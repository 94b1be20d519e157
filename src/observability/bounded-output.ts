import type { Writable } from 'node:stream';

const MAX_WAITING_BYTES = 1 << 20;

/**
 * Writes lines to a stream whose reader may stall. Node would keep them all in memory, and waiting would stop the server,
 * so lines are dropped until the reader is back. `onResume` is then told how many.
 */
export function boundedOutput(stream: Writable, onResume: (dropped: number) => void): (line: string) => void {
  let dropped = 0;
  const resume = (): void => {
    const count = dropped;
    dropped = 0;
    onResume(count);
  };
  return (line) => {
    if (dropped === 0 && stream.writableLength < MAX_WAITING_BYTES) stream.write(line);
    else if (dropped++ === 0) stream.once('drain', resume);
  };
}
