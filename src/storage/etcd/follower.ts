import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { Code, GrpcError } from '../../net/grpc/connection.ts';
import type { Logger } from '../../observability/log.ts';
import { Compacted } from '../history.ts';
import type { EtcdClient } from './client.ts';
import { EtcdFeed } from './etcd-feed.ts';
import type { Feed } from './feed.ts';
import type { Keys } from './keys.ts';
import { KineFeed } from './kine/feed.ts';
import { settledRevision } from './kine/settled.ts';
import { type Fingerprint, fingerprintOf, LastEvents } from './last-events.ts';
import { type Header, range, type WatchEvent } from './protocol.ts';
import { markPath, markRewrite } from './rewrite-mark.ts';
import { type Page, scan } from './scan.ts';
import { PROXY_HEARTBEAT_MS, Silence } from './silence.ts';
import { Waiters } from './waiters.ts';

/** Notices a member that has stopped, even while nobody reads. */
const HEARTBEAT_MS = 5000;
const RETRY_MS = 200;

/** What a Follower keeps up to date. */
export interface Replica {
  readonly revision: number;
  /** A revision that it knows may now stand for something else. */
  load(pages: AsyncIterable<Page>): Promise<void>;
  /** Whole revisions, in order. */
  apply(events: readonly WatchEvent[]): Promise<void> | undefined;
  /** Nothing more has happened up to `revision`. */
  advance(revision: number): void;
}

/**
 *     following --a watch ends--> resuming --the last events are the same--> following
 *                                    |--they are compacted--> behind -----load--> following
 *                                    '--they differ---------> rewritten --mark, load--> following
 */
type State = 'following' | 'resuming' | 'behind' | 'rewritten' | 'stopped';

const shuttingDown = (): GrpcError => new GrpcError(Code.unavailable, 'the server is shutting down');

/** Feeds a replica from one watch, and lets readers wait until it has caught up. */
export class Follower {
  /** How often etcd was found to have lost what the replica had. */
  restores = 0;
  private state: State = 'following';
  private clusterId: bigint | undefined;
  private feed: Feed | undefined;
  private lastEvents = new LastEvents();
  private readonly waiters = new Waiters(
    () => new GrpcError(Code.deadlineExceeded, this.client.problem ?? 'etcd is slow'),
  );
  private isAsking = false;
  private isBeating = false;
  private readonly silence = new Silence();
  /** The highest revision that was waited for. */
  private wanted = 0;
  private loads = 0;
  private heartbeat: NodeJS.Timeout | undefined;

  constructor(
    private readonly client: EtcdClient,
    private readonly keys: Keys,
    private readonly replica: Replica,
    private readonly log: Logger,
  ) {
    client.onLeave(() => this.resume());
  }

  async start(): Promise<void> {
    await this.load();
    this.state = 'following';
    this.heartbeat = setInterval(() => this.beat(), PROXY_HEARTBEAT_MS).unref();
    void this.follow();
  }

  /** Whether the etcd that a call would now go to is known to have the replica's history. */
  get isCurrent(): boolean {
    return this.state === 'following' && this.client.isConnected && !this.isOverdue();
  }

  /** Resolves once the replica has all that etcd had committed by now. */
  catchUp(deadline: number): Promise<void> {
    if (this.state === 'stopped') return Promise.reject(shuttingDown());
    const caughtUp = this.waiters.add(undefined, deadline);
    void this.askRevision();
    return caughtUp;
  }

  /** For a revision that etcd has just answered with. */
  reach(revision: number, deadline: number): Promise<void> | undefined {
    if (this.state !== 'following') return this.catchUp(deadline);
    if (revision <= this.replica.revision) return undefined;
    this.want(revision);
    return this.waiters.add(revision, deadline);
  }

  /** To be called before a call that the leader confirms. The result takes its answer. */
  expectAnswer(): (answer: Header) => void {
    const { loads } = this;
    const [known, sentAt] = [this.replica.revision, performance.now()];
    return ({ clusterId, revision }) => {
      const isOtherCluster = clusterId !== (this.clusterId ?? clusterId);
      this.clusterId = clusterId;
      if (isOtherCluster || (revision < known && loads === this.loads)) this.noteRewrite();
      else if (this.isOverdue()) this.resume();
      this.silence.noteAnswer(sentAt);
    };
  }

  /** For proof that etcd does not have the replica's history. */
  noteRewrite(): void {
    if (this.state === 'stopped' || this.state === 'rewritten') return;
    this.log.warn('etcd has been restored, so it is read anew', { known: this.replica.revision });
    this.restores++;
    this.state = 'rewritten';
    this.feed?.cancel();
  }

  stop(): void {
    this.state = 'stopped';
    clearInterval(this.heartbeat);
    this.feed?.cancel();
    this.waiters.rejectAll(shuttingDown());
  }

  private beat(): void {
    const { feed } = this;
    feed?.probe();
    const isDue = !feed?.isDirect || this.silence.ms >= HEARTBEAT_MS;
    if (!isDue || this.isBeating) return;
    this.isBeating = true;
    this.readRevision()
      // Behind a proxy that can take a write, which is not worth it while nobody waits.
      .then((revision) => feed?.isDirect && feed.want(revision))
      .catch(() => {})
      .finally(() => {
        this.isBeating = false;
      });
  }

  private isOverdue(): boolean {
    return this.feed?.isDirect === false && this.silence.couldHideRestore;
  }

  private resume(): void {
    if (this.state === 'following') this.state = 'resuming';
    this.feed?.cancel();
  }

  private want(revision: number): void {
    this.wanted = Math.max(this.wanted, revision);
    this.feed?.want(revision);
  }

  private release(): void {
    if (this.state === 'following') this.waiters.release(this.replica.revision);
  }

  private async readRevision(): Promise<number> {
    const verify = this.expectAnswer();
    const header = await this.client.read(range({ key: this.keys.first }), performance.now() + HEARTBEAT_MS);
    verify(header);
    return header.revision;
  }

  /** One call at a time, for all who were waiting when it was sent. */
  private async askRevision(): Promise<void> {
    if (this.isAsking) return;
    this.isAsking = true;
    for (;;) {
      // The requests of one turn share a call.
      await new Promise(setImmediate);
      const { loads } = this;
      const asking = this.waiters.withoutRevision();
      if (asking.length === 0) break;
      try {
        const revision = await this.readRevision();
        if (loads !== this.loads) continue;
        for (const waiter of asking) waiter.revision = revision;
        this.want(revision);
        this.release();
      } catch (error) {
        this.client.problem ??= messageOf(error);
        await sleep(RETRY_MS);
      }
    }
    this.isAsking = false;
  }

  private async follow(): Promise<void> {
    while (this.state !== 'stopped') {
      try {
        await (this.isWatchable() ? this.watch() : this.reload());
      } catch (error) {
        if (!(error instanceof GrpcError) || error.code === Code.internal)
          this.log.error('Unable to follow etcd', { err: messageOf(error) });
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
  }

  private isWatchable(): boolean {
    return this.state === 'following' || this.state === 'resuming';
  }

  private async load(): Promise<void> {
    const { client, keys } = this;
    await this.replica.load(scan(client, keys, client.isKine ? await settledRevision(client, keys) : undefined));
  }

  private async reload(): Promise<void> {
    const { state, client, keys, replica } = this;
    if (state === 'rewritten')
      await markRewrite(client, keys, replica.revision).catch((error: unknown) => {
        // A full etcd must still be served.
        if (error instanceof GrpcError && error.isPassing) throw error;
      });
    await this.load();
    this.loads++;
    this.wanted = 0;
    this.lastEvents = new LastEvents();
    if (this.state === state) this.state = 'following';
    this.waiters.forgetRevisions();
    void this.askRevision();
  }

  private async watch(): Promise<void> {
    const { client, keys, replica, lastEvents } = this;
    await this.readRevision();
    const connection = await client.connect(performance.now() + HEARTBEAT_MS);
    if (!this.isWatchable()) return;
    const known = replica.revision;
    const isFirst = lastEvents.first === undefined;
    this.state = isFirst ? 'following' : 'resuming';
    const feed: Feed = new (client.isKine ? KineFeed : EtcdFeed)(connection, keys, lastEvents.first ?? known);
    this.feed = feed;
    if (this.wanted > known || !isFirst) feed.want(Math.max(this.wanted, known));
    this.release();
    const again: Fingerprint[] = [];
    const mark = markPath(keys);
    try {
      for await (const { events, revision } of feed.batches()) {
        if (!this.isWatchable() || this.isOverdue()) return;
        if (isFirst) lastEvents.add(events.filter((event) => event.revision <= known));
        else if (!this.confirm(again, events, revision)) continue;
        const fresh = events.filter((event) => event.revision > known);
        if (!feed.isDirect && fresh.some(({ key }) => key === mark)) return this.skipHistory('was restored');
        await replica.apply(fresh);
        lastEvents.add(fresh);
        replica.advance(revision);
        this.release();
      }
    } catch (error) {
      if (!this.isWatchable()) return;
      if (error instanceof Compacted) {
        if (!lastEvents.dropBefore(error.floor)) this.skipHistory('has compacted changes that were not yet read');
        return;
      }
      client.leave(connection, messageOf(error));
      throw error;
    } finally {
      this.resume();
      this.feed = undefined;
    }
  }

  /** Gathers in `again` the events that the replica should already have. Returns whether later ones can be taken. */
  private confirm(again: Fingerprint[], events: readonly WatchEvent[], revision: number): boolean {
    if (this.state === 'following') return true;
    const known = this.replica.revision;
    for (const event of events) if (event.revision <= known) again.push(fingerprintOf(event));
    if (revision < known) return false;
    const isSame = this.lastEvents.matches(again);
    if (isSame) this.state = 'following';
    else this.noteRewrite();
    return isSame;
  }

  private skipHistory(why: string): void {
    this.log.warn(`etcd ${why}, so it is read anew`, { known: this.replica.revision });
    this.state = 'behind';
  }
}
