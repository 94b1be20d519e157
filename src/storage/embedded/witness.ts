// A log that has lost its end looks like one that was never longer. So a file beside it says how far it has been.
import { constants, existsSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../machinery/errors/status-error.ts';
import type { Logger } from '../../observability/log.ts';
import { Damage } from './inspect.ts';
import { decodeValue, encodeValue, HEAD_KEY } from './records.ts';

export const WITNESS_FILE = 'SYNCED';
const DELAY_MS = 100;

/** A revision that the folder is known to have held, or 0. */
export function witnessedRevision(folder: string): number {
  const path = join(folder, WITNESS_FILE);
  if (!existsSync(path)) return 0;
  const value = readFileSync(path);
  // A power cut can leave a new file without its content.
  if (value.every((byte) => byte === 0)) return 0;
  try {
    return decodeValue(HEAD_KEY, value).number;
  } catch {
    throw new Damage(`its file ${WITNESS_FILE} does not match its checksum`);
  }
}

/** Follows the syncs, and needs none of its own: it may lag behind the log, but is never ahead of it. */
export class Witness {
  private revision = 0;
  private timer: NodeJS.Timeout | undefined;
  private writing = Promise.resolve();

  constructor(
    private readonly folder: string,
    private readonly log: Logger,
  ) {}

  synced(revision: number): void {
    this.revision = revision;
    this.timer ??= setTimeout(() => this.write(), DELAY_MS).unref();
  }

  close(): Promise<void> {
    if (this.timer) this.write();
    return this.writing;
  }

  private write(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    // In place and within one sector, so that it is never seen in part, and needs no room on a full disk.
    const options = { flag: constants.O_WRONLY | constants.O_CREAT, mode: 0o600 };
    this.writing = this.writing
      .then(() => writeFile(join(this.folder, WITNESS_FILE), encodeValue(HEAD_KEY, this.revision), options))
      .catch((error) => this.log.warn('Could not note the last synced revision', { err: messageOf(error) }));
  }
}
