import { expired } from '../../machinery/errors/status-error.ts';
import { Compacted } from '../../storage/history.ts';

/** Turns the history's refusal into a 410, and leaves any other error as it is. */
export const tooOldToWatch = (error: unknown, revision: number): unknown =>
  error instanceof Compacted ? expired(`too old resource version: ${revision} (${error.floor})`) : error;
