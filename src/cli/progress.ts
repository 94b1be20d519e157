const LINE_INTERVAL_MS = 1000;

/** Reports on standard error, at most once a second and at the end. */
export function progressOf(doing: string): (done: number, total: number) => void {
  let reportedAt = performance.now();
  return (done, total) => {
    if (done < total && performance.now() - reportedAt < LINE_INTERVAL_MS) return;
    reportedAt = performance.now();
    process.stderr.write(`${doing}: ${done} of ${total} objects\n`);
  };
}
