import { existsSync, readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Snapshot } from 'classic-level';
import { messageOf } from '../../machinery/errors/status-error.ts';
import type { Logger } from '../../observability/log.ts';
import type { StoredObject } from '../embedded/fill-folder.ts';
import { checkReached, type Database, damaged, RELEASE_FILE } from '../embedded/folder.ts';
import { decodeValue, RecordType, readChangeKey } from '../embedded/records.ts';
import { pagesOf, replay } from '../embedded/replay.ts';
import { witnessedRevision } from '../embedded/witness.ts';
import { encodeBackup, REFUSAL } from './backup-file.ts';

/** The revision of each object that exists, by its collection and key. */
type Current = Map<string, number>;

async function* currentObjects(
  database: Database,
  snapshot: Snapshot,
  current: Current,
): AsyncGenerator<StoredObject[]> {
  for await (const page of pagesOf(database, snapshot)) {
    yield page.flatMap(([recordKey, value]) => {
      if (recordKey[0] !== RecordType.change) return [];
      const { collection, key, revision } = readChangeKey(recordKey);
      if (current.get(`${collection}\n${key}`) !== revision) return [];
      const { number, content } = decodeValue(recordKey, value);
      return [{ collection, key, revision, content, expiresAt: number }];
    });
  }
}

/**
 * The bytes of a backup, made as fast as they are taken. A snapshot has whole, synced batches only. It is read twice:
 * to check it and learn which records are history, and to copy the others as they are stored.
 */
export async function* exportDatabase(folder: string, database: Database): AsyncGenerator<Buffer> {
  const witnessed = witnessedRevision(folder);
  const snapshot = database.snapshot();
  try {
    const releaseFile = join(folder, RELEASE_FILE);
    const release = existsSync(releaseFile) ? readFileSync(releaseFile, 'utf8') : '';
    const current: Current = new Map();
    const note = (collection: string, key: string, revision: number, content: Buffer | undefined): void => {
      if (content) current.set(`${collection}\n${key}`, revision);
      else current.delete(`${collection}\n${key}`);
    };
    const { revision } = await replay(database, { change: note, floor() {} }, snapshot)
      .then((replayed) => {
        checkReached(replayed.revision, witnessed);
        return replayed;
      })
      .catch((error: unknown) => {
        throw database.status === 'open' ? damaged(folder, messageOf(error)) : error;
      });
    yield* encodeBackup({ revision, count: current.size, release }, currentObjects(database, snapshot, current));
  } finally {
    await snapshot.close();
  }
}

/** Answers a connection to the folder's socket. */
export async function sendBackup(folder: string, database: Database, socket: Socket, log: Logger): Promise<void> {
  async function* answer(): AsyncGenerator<Buffer> {
    try {
      yield* exportDatabase(folder, database);
    } catch (error) {
      if (socket.bytesWritten > 0 || socket.destroyed) throw error;
      log.error('Refused a backup', { err: messageOf(error) });
      yield Buffer.from(`${REFUSAL}${messageOf(error)}\n`);
    }
  }
  await pipeline(answer, socket).catch((error) => log.warn('A backup was cut short', { err: messageOf(error) }));
}
