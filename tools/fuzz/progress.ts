// How far a target has come. It is kept in a file, which can be read however the target's process hangs or ends.
import { readSync, writeSync } from 'node:fs';

export interface Progress {
  /** The number of the input that is under way, or -1. */
  input: number;
  finished: number;
  accepted: number;
  /** Times are the processor's. */
  totalMs: number;
  slowestMs: number;
  slowestInput: number;
  peakMiB: number;
}

/** The descriptor by which a target's process has the file. */
export const PROGRESS_FD = 3;

export const NOT_BEGUN: Readonly<Progress> = {
  input: -1,
  finished: 0,
  accepted: 0,
  totalMs: 0,
  slowestMs: 0,
  slowestInput: 0,
  peakMiB: 0,
};

const KEYS = Object.keys(NOT_BEGUN) as (keyof Progress)[];
const numbers = new Float64Array(KEYS.length);

export function writeProgress(fd: number, progress: Progress): void {
  numbers.set(KEYS.map((key) => progress[key]));
  writeSync(fd, numbers, 0, numbers.byteLength, 0);
}

export function readProgress(fd: number): Progress {
  readSync(fd, numbers, 0, numbers.byteLength, 0);
  const progress = { ...NOT_BEGUN };
  for (const [index, key] of KEYS.entries()) progress[key] = numbers[index] ?? 0;
  return progress;
}
