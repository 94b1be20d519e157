import type { Socket } from 'node:net';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { type Logger, silentLogger } from '../../observability/log.ts';
import type { Backend, Batch, Recovery } from '../backend.ts';
import { flushDrive } from '../sync.ts';
import { checkReached, type Database, damaged, openFolder } from './folder.ts';
import { listenIn } from './folder-socket.ts';
import { changeKey, decodeValue, encodeValue, floorKey, HEAD_KEY } from './records.ts';
import { replay } from './replay.ts';
import { Witness, witnessedRevision } from './witness.ts';

/**
 * A log of changes in LevelDB, one record each. A record stays until the change that replaced it leaves the history,
 * so the records are both the objects and their recent history.
 */
export class EmbeddedBackend implements Backend {
  private revision = 0;
  /** Stored with every batch. If a damaged table hides a record, or brings one back, the count is wrong. */
  private recordCount = 0;
  private readonly witness: Witness;
  private stopListening: (() => void) | undefined;

  private constructor(
    private readonly folder: string,
    private readonly database: Database,
    private readonly log: Logger,
  ) {
    this.witness = new Witness(folder, log);
  }

  static async open(folder: string, log: Logger = silentLogger): Promise<EmbeddedBackend> {
    return new EmbeddedBackend(folder, await openFolder(folder, log), log);
  }

  async recover(into: Recovery): Promise<number> {
    try {
      ({ revision: this.revision, recordCount: this.recordCount } = await replay(this.database, into));
      checkReached(this.revision, witnessedRevision(this.folder));
    } catch (error) {
      await this.close();
      throw damaged(this.folder, messageOf(error));
    }
    this.offerBackups();
    return this.revision;
  }

  private offerBackups(): void {
    // Node has no sockets in files there.
    if (process.platform === 'win32') return;
    const { folder, database, log } = this;
    const serve = (socket: Socket): void =>
      void socket.once('data', () =>
        import('../backup/export-database.ts')
          .then(({ sendBackup }) => sendBackup(folder, database, socket, log))
          .catch(() => socket.destroy()),
      );
    // Some file systems have no sockets, which is no reason not to serve.
    const warn = (error: unknown): void =>
      log.warn('A backup can be taken only while this server is stopped', { err: messageOf(error) });
    try {
      this.stopListening = listenIn(folder, serve, warn);
    } catch (error) {
      warn(error);
    }
  }

  async commit({ changes, contents, compacted }: Batch): Promise<void> {
    const batch = this.database.batch();
    const put = (key: Buffer, number: number, content?: Buffer): void =>
      void batch.put(key, encodeValue(key, number, content));
    const remove = (key: Buffer): void => {
      batch.del(key);
      this.recordCount--;
    };

    for (const [index, { collection, key, revision, current }] of changes.entries()) {
      put(changeKey(revision, collection, key), current?.expiresAt ?? 0, contents[index]);
      this.recordCount++;
      this.revision = revision;
    }
    const floors = new Map<string, number>();
    for (const { collection, key, revision, previousRevision, currentSize } of compacted) {
      if (previousRevision) remove(changeKey(previousRevision, collection, key));
      if (!currentSize) remove(changeKey(revision, collection, key));
      floors.set(collection, revision);
    }
    for (const [collection, revision] of floors) put(floorKey(collection), revision);
    put(HEAD_KEY, this.revision, Buffer.from(String(this.recordCount)));
    await batch.write({ sync: true });
    await flushDrive(this.folder);
    this.witness.synced(this.revision);
  }

  async read(collection: string, key: string, revision: number): Promise<Buffer | undefined> {
    const recordKey = changeKey(revision, collection, key);
    const value = await this.database.get(recordKey);
    return value && decodeValue(recordKey, value).content;
  }

  async close(): Promise<void> {
    this.stopListening?.();
    this.stopListening = undefined;
    await this.witness.close();
    await this.database.close();
  }
}
