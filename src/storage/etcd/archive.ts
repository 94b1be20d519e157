import { ChangeLog } from '../change-log.ts';
import type { Entry } from '../entry.ts';
import { Code, GrpcError } from '../grpc/connection.ts';
import type { Archive } from '../history.ts';
import type { Memory } from '../memory.ts';
import type { EtcdClient } from './client.ts';
import { failAsStatus } from './failures.ts';
import type { Keys } from './keys.ts';
import {
  createWatch,
  type KeyValue,
  range,
  readWatchAnswer,
  requestProgress,
  WATCH_PATH,
  type WatchEvent,
} from './protocol.ts';
import type { Values } from './values.ts';

const LOAD_MS = 10_000;
const RECALL_MS = 10_000;
/** etcd drops a request for progress while the watch is behind, so it is repeated. */
const PROGRESS_MS = 100;

/** Old versions from etcd, which keeps them until it is compacted. */
export class EtcdArchive implements Archive {
  /** It is no use asking for what came before this revision. */
  private earliest = 0;
  private recalling: Promise<void> | undefined;

  constructor(
    private readonly client: EtcdClient,
    private readonly keys: Keys,
    private readonly values: Values,
    private readonly memory: () => Memory,
  ) {}

  async load(collection: string, key: string, revision: number): Promise<Entry | undefined> {
    const [pair] = await this.read(this.keys.place(collection, key).path, revision);
    if (pair?.revision !== revision) return undefined;
    await this.values.prepare(collection, pair.value);
    return this.values.entry(collection, key, revision, pair.value);
  }

  /** One watch serves all who ask meanwhile, for any collection. */
  recall(revision: number): Promise<void> | undefined {
    if (revision < this.earliest || revision >= this.memory().floor) return undefined;
    if (this.recalling) return this.recalling.then(() => this.recall(revision));
    this.recalling = this.replay(revision)
      .catch(() => this.forgetBefore(revision + 1))
      .finally(() => {
        this.recalling = undefined;
      });
    return this.recalling;
  }

  /** For history that is gone, or that may have been rewritten. */
  forgetBefore(revision: number): void {
    this.earliest = Math.max(this.earliest, revision);
  }

  private async replay(after: number): Promise<void> {
    const memory = this.memory();
    const { floor } = memory;
    const logs = new Map<string, ChangeLog>();
    let room = memory.limits.loggedChanges - memory.loggedChanges;
    for await (const event of this.events(after, floor)) {
      if (--room < 0) throw new Error('there is no room for the changes');
      const { collection, key } = this.keys.split(event.key);
      const log = logs.get(collection) ?? new ChangeLog();
      logs.set(collection, log);
      const { revision, isDelete, version, value, previous } = event;
      if (!previous && (isDelete || version > 1)) throw new Error('what the change replaced has been compacted');
      const currentSize = isDelete ? 0 : Math.max(value.length, 1);
      const [previousRevision, previousSize] = [previous?.revision ?? 0, previous?.value.length ?? 0];
      log.append({ key, revision, previousRevision, previousSize, currentSize });
    }
    if (memory.floor === floor && after >= this.earliest) memory.lowerFloor(after, logs);
  }

  /** Every event in `after < revision <= last`, or an error. */
  private async *events(after: number, last: number): AsyncGenerator<WatchEvent> {
    const watch = (await this.client.connect(performance.now() + RECALL_MS)).stream(WATCH_PATH);
    const giveUp = setTimeout(() => watch.cancel(), RECALL_MS);
    const asking = setInterval(() => watch.send(requestProgress()), PROGRESS_MS);
    // Not from the next revision: if that is the compacted one, some versions of etcd leave out its deletes in silence.
    watch.send(createWatch(this.keys.first, this.keys.end, after, true));
    try {
      for await (const messages of watch.received()) {
        for (const answer of messages.map(readWatchAnswer)) {
          if (answer.type === 'compacted' || answer.type === 'cancelled') throw new Error('the history is gone');
          if (answer.type === 'progress' && answer.revision >= last) return;
          if (answer.type !== 'events') continue;
          yield* answer.events.filter(({ revision }) => revision > after && revision <= last);
          if (answer.events.some(({ revision }) => revision >= last)) return;
        }
      }
    } finally {
      clearTimeout(giveUp);
      clearInterval(asking);
      watch.cancel();
    }
  }

  private async read(key: string, revision: number): Promise<KeyValue[]> {
    try {
      return (await this.client.read(range({ key, revision }), performance.now() + LOAD_MS)).pairs;
    } catch (error) {
      return error instanceof GrpcError && error.code === Code.outOfRange ? [] : failAsStatus(error);
    }
  }
}
