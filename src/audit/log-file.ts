import { createReadStream, createWriteStream } from 'node:fs';
import { type FileHandle, mkdir, open, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join, parse } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { messageOf } from '../machinery/errors/status-error.ts';
import type { Logger } from '../observability/log.ts';
import type { Backend } from './queue.ts';

export interface Rotation {
  readonly maxBytes: number;
  /** 0 keeps any number. */
  readonly maxBackups: number;
  /** 0 keeps them for ever. */
  readonly maxAgeMs: number;
  readonly compress: boolean;
}

const STAMP = /^(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d\.\d{3})/;

/** A full `audit.log` becomes `audit-2006-01-02T15-04-05.000.log`, the name that log shippers expect. */
export class LogFile implements Backend {
  private file: FileHandle | undefined;
  private size = 0;
  private lastRotation = 0;
  private tidying: Promise<void> = Promise.resolve();

  constructor(
    private readonly path: string,
    private readonly rotation: Rotation,
    private readonly log: Logger,
  ) {}

  async open(): Promise<FileHandle> {
    if (this.file) return this.file;
    await mkdir(dirname(this.path), { recursive: true, mode: 0o700 });
    this.file = await open(this.path, 'a', 0o600);
    this.size = (await this.file.stat()).size;
    return this.file;
  }

  async write(events: readonly string[]): Promise<void> {
    const bytes = Buffer.from(`${events.join('\n')}\n`);
    if (this.size > 0 && this.size + bytes.length > this.rotation.maxBytes) await this.rotate();
    await (await this.open()).appendFile(bytes);
    this.size += bytes.length;
  }

  async close(): Promise<void> {
    await Promise.all([this.file?.close(), this.tidying]);
  }

  private async rotate(): Promise<void> {
    await this.file?.close();
    [this.file, this.size] = [undefined, 0];
    // Two rotations in one millisecond must not take the same name.
    this.lastRotation = Math.max(Date.now(), this.lastRotation + 1);
    const { dir, name, ext } = parse(this.path);
    const stamp = new Date(this.lastRotation).toISOString().slice(0, -1).replaceAll(':', '-');
    await rename(this.path, join(dir, `${name}-${stamp}${ext}`));
    this.tidying = this.tidying
      .then(() => this.tidy())
      .catch((error) => this.log.error('Unable to tidy old audit logs', { err: messageOf(error) }));
  }

  private async tidy(): Promise<void> {
    const { maxBackups, maxAgeMs, compress } = this.rotation;
    const { dir, name, ext } = parse(this.path);
    const backups = (await readdir(dir || '.')).flatMap((file) => {
      const [stamp, hour, minute, second] = STAMP.exec(file.slice(name.length + 1)) ?? [];
      const isBackup = [ext, `${ext}.gz`].some((ending) => file === `${name}-${stamp}${ending}`);
      return isBackup ? { path: join(dir, file), time: Date.parse(`${hour}:${minute}:${second}Z`) } : [];
    });
    for (const [index, { path, time }] of backups.sort((a, b) => b.time - a.time).entries()) {
      const isKept = !(maxBackups > 0 && index >= maxBackups) && !(maxAgeMs > 0 && time < Date.now() - maxAgeMs);
      if (isKept && (!compress || path.endsWith('.gz'))) continue;
      if (isKept)
        await pipeline(createReadStream(path), createGzip(), createWriteStream(`${path}.gz`, { mode: 0o600 }));
      await rm(path);
    }
  }
}

export const standardOutput: Backend = {
  write: (events) =>
    new Promise((resolve, reject) => {
      process.stdout.write(`${events.join('\n')}\n`, (error) => (error ? reject(error) : resolve()));
    }),
};
