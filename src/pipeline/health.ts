import type { ApiRequest } from '../endpoints/api-request.ts';
import { sendShort, sendText } from '../endpoints/send.ts';
import { quote } from '../machinery/errors/status-error.ts';
import type { Eventually } from '../machinery/object.ts';
import type { ProbeCounts } from './probe-counts.ts';

export const PROBES = ['healthz', 'livez', 'readyz'] as const;
export type Probe = (typeof PROBES)[number];

export interface HealthCheck {
  readonly name: string;
  /** By default all of them. */
  readonly probes?: readonly Probe[];
  /** `undefined` while all is well. */
  problem(): Eventually<string | undefined>;
}

const sendOk = (request: ApiRequest): void => sendText(request, 200, 'ok');

/** Answers `/readyz`, `/readyz/NAME` and their like. Returns false if there is no such check. */
export async function handleHealth(
  request: ApiRequest,
  probe: Probe,
  all: readonly HealthCheck[],
  counts: ProbeCounts,
): Promise<boolean> {
  const checks = all.filter(({ probes }) => probes?.includes(probe) ?? true);
  const wanted = request.url.segments.slice(1).join('/');
  if (wanted) {
    const check = checks.find(({ name }) => name === wanted);
    const problem = await check?.problem();
    if (problem) sendText(request, 500, `internal server error: ${problem}\n`);
    else if (check) sendShort(request, 200, request.responseHeaders('text/plain; charset=utf-8'), 'ok');
    return check !== undefined;
  }

  const excluded = new Set(request.query.getAll('exclude'));
  // Anyone may ask this, so the reasons are given only for a single check, which needs a permission.
  const lines = await Promise.all(
    checks.map(async ({ name, problem }) => {
      if (excluded.delete(name)) return `[+]${name} excluded: ok`;
      const hasPassed = !(await problem());
      counts.record(probe, name, hasPassed);
      return hasPassed ? `[+]${name} ok` : `[-]${name} failed: reason withheld`;
    }),
  );
  const hasFailed = lines.some((line) => line.startsWith('[-]'));
  if (excluded.size > 0)
    lines.push(
      `warn: some health checks cannot be excluded: no matches for ${[...excluded].sort().map(quote).join(',')}`,
    );
  if (!hasFailed && !request.query.has('verbose')) sendOk(request);
  else
    sendText(
      request,
      hasFailed ? 500 : 200,
      `${lines.join('\n')}\n${probe} check ${hasFailed ? 'failed' : 'passed'}\n`,
    );
  return true;
}
