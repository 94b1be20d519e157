import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../machinery/errors/status-error.ts';
import type { Logger } from '../observability/log.ts';
import type { Source } from './read-source.ts';

/** Links are followed, so this also changes when a mounted volume's link is swapped. A folder counts with its files. */
function stampOf(path: string, isInFolder = false): string {
  try {
    const stats = statSync(path, { bigint: true });
    const names = stats.isDirectory() && !isInFolder ? readdirSync(path) : [];
    return [stats.ino, stats.size, stats.ctimeNs, ...names.map((name) => stampOf(join(path, name), true))].join(' ');
  } catch {
    return 'unreadable';
  }
}

/** Keeps what was made from files up to date with them. */
export class Reloader {
  private readonly checks: (() => Promise<void>)[] = [];

  constructor(
    private readonly log: Logger,
    signal: AbortSignal,
    intervalMs = 5000,
  ) {
    const timer = setInterval(() => {
      for (const check of this.checks) void check();
    }, intervalMs).unref();
    signal.addEventListener('abort', () => clearInterval(timer));
  }

  /**
   * Calls `load` now, and whenever one of `sources` has changed. What the first call throws comes out of here. A later
   * one may return a promise. If it fails it must have changed nothing, and it is repeated until it succeeds.
   * `onReload` is told of each success, and of the first failure after each change.
   */
  keep(
    what: string,
    sources: readonly (Source | undefined)[],
    load: () => unknown,
    onReload?: (hasSucceeded: boolean) => void,
  ): void {
    const paths = sources.flatMap((source) => (source && 'path' in source ? [source.path] : []));
    const stamp = (): string => paths.map((path) => stampOf(path)).join();
    let loaded = stamp();
    let reported = loaded;
    let isLoading = false;
    load();
    this.checks.push(async () => {
      const current = stamp();
      if (current === loaded || isLoading) return;
      isLoading = true;
      try {
        await load();
        loaded = current;
        this.log.info(`Reloaded ${what}`);
        onReload?.(true);
      } catch (error) {
        if (current !== reported) {
          this.log.error(`Unable to reload ${what}: keeping the last good one`, { err: messageOf(error) });
          onReload?.(false);
        }
        reported = current;
      }
      isLoading = false;
    });
  }
}
