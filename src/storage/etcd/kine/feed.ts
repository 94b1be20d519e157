import { setTimeout as sleep } from 'node:timers/promises';
import { Code, type GrpcConnection, GrpcError, type GrpcStream } from '../../../net/grpc/connection.ts';
import { Compacted } from '../../history.ts';
import type { Batch, Feed } from '../feed.ts';
import type { Keys } from '../keys.ts';
import { createWatch, readWatchAnswer, WATCH_PATH, type WatchEvent } from '../protocol.ts';

/** kine itself waits a second for a missing revision. One that a crash has left is missing for good. */
const GAP_MS = 1500;
const RETRY_MS = 20;

/**
 * The events under the prefix from one revision on. kine seldom tells a watch its progress, so all keys are watched.
 *
 * PostgreSQL and MySQL number a write before they commit it. kine waits for such writes as they happen, but not when a
 * watch begins in the past. So a watch that begins with a gap in its revisions is made again.
 */
export class KineFeed implements Feed {
  readonly isDirect = true;
  private stream: GrpcStream | undefined;
  private revision: number;
  /** Gaps below `revision` are waited for until `until`. */
  private gaps = { revision: 0, until: 0 };
  private isCancelled = false;

  constructor(
    private readonly connection: GrpcConnection,
    private readonly keys: Keys,
    private readonly from: number,
  ) {
    this.revision = from - 1;
  }

  want(): void {}

  probe(): void {}

  cancel(): void {
    this.isCancelled = true;
    this.stream?.cancel();
  }

  async *batches(): AsyncGenerator<Batch> {
    try {
      while (!this.isCancelled) {
        yield* this.untilGap();
        this.stream?.cancel();
        await sleep(RETRY_MS);
      }
    } catch (error) {
      if (!this.isCancelled) throw error;
    } finally {
      this.cancel();
    }
  }

  private async *untilGap(): AsyncGenerator<Batch> {
    this.stream = this.connection.stream(WATCH_PATH);
    this.stream.send(createWatch('', '', Math.max(this.revision, this.from)));
    let beganAt = 0;
    for await (const messages of this.stream.received()) {
      for (const answer of messages.map(readWatchAnswer)) {
        if (answer.type === 'compacted') throw new Compacted(answer.floor);
        if (answer.type === 'cancelled') throw new GrpcError(Code.unavailable, answer.reason || 'kine ended the watch');
        if (answer.type === 'created') beganAt = answer.revision;
        if (answer.type !== 'events') continue;
        const before = this.revision;
        const events: WatchEvent[] = [];
        const isWhole = answer.events.every((event) => {
          if (event.revision <= this.revision) return true;
          if (event.revision <= beganAt && this.followsGap(event.revision, beganAt)) return false;
          if (event.key.startsWith(this.keys.first)) events.push(event);
          this.revision = event.revision;
          return true;
        });
        if (this.revision > before) yield { events, revision: this.revision };
        if (!isWhole) return;
      }
    }
  }

  /** Whether an earlier revision is missing, and may still come. */
  private followsGap(revision: number, beganAt: number): boolean {
    if (revision <= Math.max(this.revision, this.from) + 1) return false;
    if (revision > this.gaps.revision) this.gaps = { revision: beganAt, until: performance.now() + GAP_MS };
    return performance.now() < this.gaps.until;
  }
}
