import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../machinery/errors/status-error.ts';
import type { Logger } from '../../observability/log.ts';
import { Code, GrpcError, type GrpcStream } from '../grpc/connection.ts';
import type { EtcdClient } from './client.ts';
import type { Keys } from './keys.ts';
import {
  createWatch,
  type Header,
  range,
  readWatchAnswer,
  requestProgress,
  WATCH_PATH,
  type WatchEvent,
} from './protocol.ts';
import { type Page, scan } from './scan.ts';

/** etcd drops a request for progress while the watch is behind, so it is repeated. */
const PROGRESS_MS = 100;
/** Notices a member that has stopped, even while nobody reads. */
const HEARTBEAT_MS = 5000;
const RETRY_MS = 200;

/** What a Follower keeps up to date. */
export interface Replica {
  readonly revision: number;
  /** `isRewritten`: a revision that it knows may now stand for something else. */
  load(pages: AsyncIterable<Page>, isRewritten: boolean): Promise<void>;
  /** Whole revisions, in order. */
  apply(events: readonly WatchEvent[]): Promise<void> | undefined;
  /** Nothing more has happened up to `revision`. */
  advance(revision: number): void;
}

interface Waiter {
  /** Unknown until etcd has answered a call that was sent after the waiter arrived. */
  revision: number | undefined;
  readonly deadline: number;
  resolve(): void;
  reject(error: Error): void;
}

/** Feeds a replica from one watch, and lets readers wait until it has caught up. */
export class Follower {
  private state: 'following' | 'compacted' | 'rewritten' | 'stopped' = 'following';
  private clusterId: bigint | undefined;
  private watch: GrpcStream | undefined;
  private waiters: Waiter[] = [];
  private isAsking = false;
  private progressAskedAt = 0;
  private ticker: NodeJS.Timeout | undefined;
  private heartbeat: NodeJS.Timeout | undefined;

  constructor(
    private readonly client: EtcdClient,
    private readonly keys: Keys,
    private readonly replica: Replica,
    private readonly log: Logger,
  ) {
    client.onLeave = () => this.watch?.cancel();
  }

  async start(): Promise<void> {
    await this.replica.load(scan(this.client, this.keys), false);
    this.heartbeat = setInterval(
      () => this.catchUp(performance.now() + HEARTBEAT_MS).catch(() => {}),
      HEARTBEAT_MS,
    ).unref();
    void this.follow();
  }

  /** Resolves once the replica has all that etcd had committed by now. */
  catchUp(deadline: number): Promise<void> {
    const caughtUp = this.wait(undefined, deadline);
    if (!this.isAsking) void this.askRevision();
    return caughtUp;
  }

  reach(revision: number, deadline: number): Promise<void> | undefined {
    return this.hasReached(revision) ? undefined : this.wait(revision, deadline);
  }

  /** For an answer that the leader has confirmed. `known` is the replica's revision from before the call. */
  verify({ clusterId, revision }: Header, known: number): void {
    this.clusterId ??= clusterId;
    if (this.state === 'stopped' || (revision >= known && clusterId === this.clusterId)) return;
    if (this.state !== 'rewritten')
      this.log.warn('etcd has gone back in time, so it is read anew', { known, revision });
    this.clusterId = clusterId;
    this.state = 'rewritten';
    this.watch?.cancel();
  }

  stop(): void {
    this.state = 'stopped';
    clearInterval(this.heartbeat);
    clearInterval(this.ticker);
    this.watch?.cancel();
    for (const { reject } of this.waiters.splice(0))
      reject(new GrpcError(Code.unavailable, 'the server is shutting down'));
  }

  private hasReached(revision: number | undefined): boolean {
    return revision !== undefined && revision <= this.replica.revision && this.state !== 'rewritten';
  }

  private wait(revision: number | undefined, deadline: number): Promise<void> {
    if (this.state === 'stopped') return Promise.reject(new GrpcError(Code.unavailable, 'the server is shutting down'));
    this.ticker ??= setInterval(() => this.tick(), PROGRESS_MS);
    return new Promise((resolve, reject) => this.waiters.push({ revision, deadline, resolve, reject }));
  }

  /** One call at a time, for all who were waiting when it was sent. */
  private async askRevision(): Promise<void> {
    this.isAsking = true;
    for (;;) {
      // The requests of one turn share a call.
      await new Promise(setImmediate);
      const asking = this.waiters.filter(({ revision }) => revision === undefined);
      if (asking.length === 0) break;
      const known = this.state === 'rewritten' ? 0 : this.replica.revision;
      try {
        const header = await this.client.read(range({ key: this.keys.first }), performance.now() + HEARTBEAT_MS);
        this.verify(header, known);
        for (const waiter of asking) waiter.revision = header.revision;
        this.release();
        if (!this.hasReached(header.revision)) this.askProgress();
      } catch (error) {
        this.client.problem ??= messageOf(error);
        await sleep(RETRY_MS);
      }
    }
    this.isAsking = false;
  }

  private askProgress(): void {
    if (performance.now() - this.progressAskedAt < PROGRESS_MS) return;
    this.progressAskedAt = performance.now();
    this.watch?.send(requestProgress());
  }

  private release(): void {
    this.waiters = this.waiters.filter(({ revision, resolve }) => !this.hasReached(revision) || resolve());
  }

  private tick(): void {
    const now = performance.now();
    const timedOut = (): GrpcError => new GrpcError(Code.deadlineExceeded, this.client.problem ?? 'etcd is slow');
    this.waiters = this.waiters.filter(({ deadline, reject }) => deadline > now || reject(timedOut()));
    if (this.waiters.length > 0) this.askProgress();
    else this.ticker = void clearInterval(this.ticker);
  }

  private async follow(): Promise<void> {
    while (this.state !== 'stopped') {
      try {
        if (this.state === 'following') await this.watchOnce();
        else await this.reload();
      } catch (error) {
        if (!(error instanceof GrpcError)) this.log.error('Unable to follow etcd', { err: messageOf(error) });
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
  }

  private async reload(): Promise<void> {
    const { state } = this;
    await this.replica.load(scan(this.client, this.keys), state === 'rewritten');
    if (this.state === state) this.state = 'following';
    this.release();
  }

  private async watchOnce(): Promise<void> {
    const { client, keys, replica } = this;
    const connection = await client.connect(performance.now() + HEARTBEAT_MS);
    // Events must not be taken from an etcd that was restored while we were away.
    const known = replica.revision;
    this.verify(await client.read(range({ key: keys.first }), performance.now() + HEARTBEAT_MS), known);
    if (this.state !== 'following') return;
    const watch = connection.stream(WATCH_PATH);
    this.watch = watch;
    // Not from the next revision: if that is the compacted one, some versions of etcd leave out its deletes in silence.
    watch.send(createWatch(keys.first, keys.end, known));
    try {
      for await (const messages of watch.received()) {
        for (const answer of messages.map(readWatchAnswer)) {
          if (answer.type === 'cancelled') throw new GrpcError(Code.unavailable, answer.reason);
          if (answer.type === 'progress') replica.advance(answer.revision);
          if (answer.type === 'events') await replica.apply(answer.events.filter(({ revision }) => revision > known));
          if (answer.type !== 'compacted') continue;
          this.log.warn('etcd has compacted changes that were not yet read, so it is read anew', { known });
          if (this.state === 'following') this.state = 'compacted';
          return;
        }
        this.release();
      }
    } catch (error) {
      if (this.state === 'following') client.leave(connection, messageOf(error));
      throw error;
    } finally {
      this.watch = undefined;
      watch.cancel();
    }
  }
}
