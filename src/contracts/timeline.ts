/** Where a request's time goes. If it turns out slow, its trace shows the steps that took long. */
export interface Timeline {
  /** What tells another server of the request's span. Absent unless the server traces. */
  readonly headers?: Readonly<Record<string, string>>;
  /** Ends a step. */
  reached(step: string): void;
  /** Names the wait that begins, in case the request times out in it. */
  waitsFor(step: string): void;
  /** Ends a wait for which the server is not to blame, and which began at the `performance.now()` given. */
  waited(step: string, since: number): void;
}
