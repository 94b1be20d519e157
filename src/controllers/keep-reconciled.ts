import { messageOf } from '../machinery/errors/status-error.ts';
import type { ControllerContext } from './index.ts';

const INTERVAL_MS = 10_000;

/** Logs a failure instead of rejecting: a webhook that refuses a write must not keep the server from starting. */
export const tryTo = (what: string, { log, signal }: ControllerContext, work: Promise<unknown>): Promise<unknown> =>
  work.catch((error) => signal.aborted || log.error(`Unable to ${what}`, { err: messageOf(error) }));

/** Runs `round` now, and then now and again until the server stops. */
export async function keepReconciled(
  what: string,
  context: ControllerContext,
  round: () => Promise<void>,
): Promise<void> {
  const timer = setInterval(() => tryTo(what, context, round()), INTERVAL_MS).unref();
  context.signal.addEventListener('abort', () => clearInterval(timer));
  await tryTo(what, context, round());
}
