import { setTimeout as sleep } from 'node:timers/promises';
import { quote, timeout, unclassified } from '../machinery/errors/status-error.ts';
import type { CollectionStore } from '../storage/collection.ts';

const PATIENCE_MS = 3000;

/** Why `text` is no revision, in Go's words. */
export function revisionProblem(text: string): string | undefined {
  if (/^\d{0,19}$/.test(text)) return undefined;
  return `strconv.ParseUint: parsing ${quote(text)}: ${/^\d+$/.test(text) ? 'value out of range' : 'invalid syntax'}`;
}

/** Reads the parameter `resourceVersion`. Absent is 0, which stands for any. */
export function parseRevision(text: string, refuse: (why: string) => Error = unclassified): number {
  const problem = revisionProblem(text);
  if (problem) throw refuse(`resourceVersion: Invalid value: ${quote(text)}: ${problem}`);
  return Number(text);
}

/** Waits a little for a revision that the client may know from another server. Throws a 504 if it does not come. */
export async function reachRevision(store: CollectionStore, revision: number): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  // If etcd cannot be reached, the answer is the same.
  if (store.revision < revision) await store.catchUp(deadline)?.catch(() => {});
  for (; store.revision < revision; await sleep(20)) {
    if (performance.now() < deadline) continue;
    throw timeout(`Too large resource version: ${revision}, current: ${store.revision}`, {
      causes: [{ reason: 'ResourceVersionTooLarge', message: 'Too large resource version' }],
      retryAfterSeconds: 1,
    });
  }
}
