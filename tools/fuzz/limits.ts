// A target fails if it passes one of these. Times are the processor's, so a busy machine fails nothing.

export const HEAP_MIB = 512;
/** Of the whole process, and so of buffers too. */
export const RESIDENT_MIB = 1024;
/** For one input that comes to an end. */
export const SLOW_SECONDS = 3;
/** For one that does not, whether it works or waits. */
export const HANG_SECONDS = 20;
