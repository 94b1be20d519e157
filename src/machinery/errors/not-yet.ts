/**
 * Thrown by synchronous work that needs an answer from elsewhere, such as a conversion webhook. The work has changed
 * nothing: its caller awaits `fetch`, with the signal of its request, and does it again.
 */
export class NotYet {
  constructor(readonly fetch: (signal: AbortSignal) => Promise<unknown>) {}
}
