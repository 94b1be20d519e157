/** Work that can stop at each `yield`. `inTurns` runs it and lets others have the thread there; `finish` does not. */
export type Steps<T = void> = Generator<undefined, T, void>;

/** Steps that make a long text, and give it out in pieces. */
export type Texts = Generator<string | undefined, void, void>;

/** How many values a step goes over. That takes about a millisecond. */
export const STEP_SIZE = 2048;

export function finish<T>(steps: Steps<T>): T {
  for (;;) {
    const next = steps.next();
    if (next.done) return next.value;
  }
}

/** For work that is in one piece, where steps are asked for. */
// biome-ignore lint/correctness/useYield: there is nowhere to stop
export function* oneStep<T>(work: () => T): Steps<T> {
  return work();
}
