import { randomUUID } from 'node:crypto';
import { Code, type GrpcConnection, GrpcError, type GrpcStream } from '../../net/grpc/connection.ts';
import { Compacted } from '../history.ts';
import type { Batch, Feed } from './feed.ts';
import type { Keys } from './keys.ts';
import {
  createWatch,
  put,
  readWatchAnswer,
  requestProgress,
  transaction,
  WATCH_PATH,
  type WatchEvent,
} from './protocol.ts';
import { REWRITE_MARK } from './rewrite-mark.ts';

/** etcd drops a request for progress while the watch is behind, so it is repeated. */
const PROGRESS_MS = 20;
/** After so many requests in a row with no answer of any kind, none is expected. */
const UNANSWERED = 15;
const PROBES = 10;
const WRITE_MS = 5000;

/**
 * A write to a key outside the prefix moves etcd's revision with no event. A member tells of that when it is asked for
 * its progress. etcd's gRPC proxy does not, so there the watch is widened to all keys, where each revision has an event.
 * Where the proxy hides some keys, the last resort is a write, whose event comes after all that was waited for.
 */
export class EtcdFeed implements Feed {
  isDirect = false;
  private width: 'prefix' | 'all keys' | 'prefix for good' = 'prefix';
  private stream: GrpcStream | undefined;
  private revision: number;
  private wanted = 0;
  private unanswered = 0;
  private needsWrites = false;
  private isWriting = false;
  private probes = 0;
  private timer: NodeJS.Timeout | undefined;
  private isCancelled = false;

  constructor(
    private readonly connection: GrpcConnection,
    private readonly keys: Keys,
    private readonly from: number,
    private readonly withPrevious = false,
  ) {
    this.revision = from - 1;
  }

  want(revision: number): void {
    this.wanted = Math.max(this.wanted, revision);
    if (this.timer || this.isCancelled || revision <= this.revision) return;
    this.timer = setInterval(() => this.askProgress(), PROGRESS_MS);
    if (!this.needsWrites) this.askProgress();
  }

  /** A proxy logs an error for each try, so there are few. */
  probe(): void {
    if (!this.isDirect && this.probes++ < PROBES) this.stream?.send(requestProgress());
  }

  cancel(): void {
    this.isCancelled = true;
    clearInterval(this.timer);
    this.stream?.cancel();
  }

  async *batches(): AsyncGenerator<Batch> {
    try {
      while (!this.isCancelled) {
        const { width } = this;
        try {
          yield* this.watch();
        } catch (error) {
          if (!this.isCancelled && this.width === width) throw error;
        }
      }
    } finally {
      this.cancel();
    }
  }

  private async *watch(): AsyncGenerator<Batch> {
    const { keys, width } = this;
    const [first, end] = width === 'all keys' ? ['', '\0'] : [keys.first, keys.end];
    const stream = this.connection.stream(WATCH_PATH);
    this.stream = stream;
    // The proxy merges watches of the same range, and can skip events of one that is far behind. So no two are the same.
    const unique = `${first}\0${randomUUID()}`;
    // Not from the next revision: if that is the compacted one, some versions of etcd leave out its deletes in silence.
    stream.send(createWatch(unique, end, Math.max(this.revision, this.from), this.withPrevious));
    for await (const messages of stream.received()) {
      this.unanswered = 0;
      const events: WatchEvent[] = [];
      const before = this.revision;
      for (const answer of messages.map(readWatchAnswer)) {
        if (answer.type === 'compacted') throw new Compacted(answer.floor);
        if (answer.type === 'cancelled') {
          if (width === 'all keys') this.width = 'prefix for good';
          this.revision = before;
          stream.cancel();
          throw new GrpcError(Code.unavailable, answer.reason);
        }
        if (answer.type === 'progress') {
          this.isDirect = true;
          this.revision = Math.max(this.revision, answer.revision);
        }
        if (answer.type !== 'events') continue;
        for (const event of answer.events) {
          if (event.revision > before && event.key.startsWith(keys.first)) events.push(event);
          this.revision = Math.max(this.revision, event.revision);
        }
      }
      if (this.revision > before) yield { events, revision: this.revision };
    }
  }

  private askProgress(): void {
    if (this.wanted <= this.revision) this.timer = void clearInterval(this.timer);
    else if (this.isDirect) this.stream?.send(requestProgress());
    else if (++this.unanswered < (this.needsWrites ? 2 : UNANSWERED)) {
      if (this.width === 'prefix') this.stream?.send(requestProgress());
    } else if (this.width === 'prefix') {
      [this.width, this.unanswered] = ['all keys', 0];
      this.stream?.cancel();
    } else void this.write();
  }

  private async write(): Promise<void> {
    if (this.isWriting) return;
    [this.needsWrites, this.isWriting, this.unanswered] = [true, true, 0];
    const { path, request } = transaction([], [put(this.keys.place(REWRITE_MARK.collection, 'progress').path, '')]);
    await this.connection.call(path, request, WRITE_MS).catch(() => {});
    this.isWriting = false;
  }
}
