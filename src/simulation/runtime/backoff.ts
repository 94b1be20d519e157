/** A thousandth of the ten seconds with which Kubernetes begins, since a test is waiting. */
const FIRST_MS = 10;
const LONGEST_MS = 300_000;
const MAX_REMEMBERED = 100_000;

/** The wait after so many failures in a row. */
export const backoffMs = (failures: number): number =>
  failures > 0 ? Math.min(FIRST_MS * 2 ** (failures - 1), LONGEST_MS) : 0;

/** Spaces out the replacements of pods that fail. */
export class Backoff {
  private readonly records = new Map<string, { at: number; pods: Set<string> }>();

  /** A pod counts once, however often it is seen to have failed. */
  fail(key: string, podUid: string): void {
    const { pods = new Set<string>() } = this.records.get(key) ?? {};
    if (pods.has(podUid)) return;
    if (this.records.size >= MAX_REMEMBERED) this.records.clear();
    this.records.set(key, { pods: pods.add(podUid), at: performance.now() });
  }

  leftMs(key: string): number {
    const { pods, at = 0 } = this.records.get(key) ?? {};
    return Math.max(at + backoffMs(pods?.size ?? 0) - performance.now(), 0);
  }

  reset(key: string): void {
    this.records.delete(key);
  }

  clear(): void {
    this.records.clear();
  }
}
