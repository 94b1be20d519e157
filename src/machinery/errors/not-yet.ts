/**
 * Thrown by synchronous work that needs an answer from elsewhere, such as a conversion webhook. The work has changed
 * nothing: its caller waits for `ready` and does it again.
 */
export class NotYet {
  constructor(readonly ready: Promise<unknown>) {}
}
