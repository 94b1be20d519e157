// A proxy keeps a watch open while etcd is restored behind it. All that shows is a time with no answer: gRPC waits at
// least 800 ms before it connects again.

const RESTORE_MS = 750;
export const PROXY_HEARTBEAT_MS = RESTORE_MS / 3;

/** For how long etcd has not been heard from. */
export class Silence {
  /** When the last call that was answered was sent, since an answer can be long on its way. */
  private aliveAt = 0;
  private timedAt = 0;
  private roundTrips = [0, 0, 0];

  get ms(): number {
    return performance.now() - this.aliveAt;
  }

  /** An etcd that is slow over every call gets more time, or it could never be followed. */
  get couldHideRestore(): boolean {
    return this.ms > Math.max(RESTORE_MS, 4 * Math.min(...this.roundTrips));
  }

  noteAnswer(sentAt: number): void {
    // Calls that waited together count once.
    if (sentAt >= this.timedAt) {
      this.timedAt = performance.now();
      this.roundTrips = [this.timedAt - sentAt, ...this.roundTrips.slice(0, -1)];
    }
    this.aliveAt = Math.max(this.aliveAt, sentAt);
  }
}
