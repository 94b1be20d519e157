import type { Environment } from '../contracts/environment.ts';
import { hasReason, messageOf } from '../machinery/errors/status-error.ts';
import { deepEqual } from '../machinery/json/value.ts';
import type { KubeObject } from '../machinery/object.ts';
import type { ControllerContext } from './controller.ts';

const RACES_TO_LOSE = 20;

/** Logs a failure instead of rejecting: a webhook that refuses a write must not keep the server from starting. */
export const tryTo = (what: string, { log, signal }: ControllerContext, work: Promise<unknown>): Promise<unknown> =>
  work.catch((error) => signal.aborted || log.error(`Unable to ${what}`, { err: messageOf(error) }));

/** Other servers do the same work at the same time. `work` is run again, on what they wrote, when one was quicker. */
export async function withoutRaces(work: () => Promise<void>): Promise<void> {
  for (let lost = 0; ; lost++) {
    try {
      return await work();
    } catch (error) {
      if (lost === RACES_TO_LOSE || !(hasReason(error, 'AlreadyExists') || hasReason(error, 'Conflict'))) throw error;
    }
  }
}

/** Runs `round` now, and then now and again until the server stops. One that is still under way is not joined by the next. */
export async function keepReconciled(
  what: string,
  context: ControllerContext,
  round: () => Promise<void>,
  intervalMs = 10_000,
): Promise<void> {
  let running: Promise<unknown> | undefined;
  const run = (): Promise<unknown> => {
    running ??= tryTo(what, context, withoutRaces(round)).finally(() => {
      running = undefined;
    });
    return running;
  };
  if (context.signal.aborted) return;
  const timer = setInterval(run, intervalMs).unref();
  context.signal.addEventListener('abort', () => clearInterval(timer));
  await run();
}

/** Creates `wanted`, or gives the stored object its labels and its top-level fields, unless it has them. */
export async function ensure<T extends KubeObject>(
  { views, client }: Environment,
  apiVersion: string,
  resource: string,
  wanted: T,
): Promise<unknown> {
  const { name = '', namespace, labels } = wanted.metadata;
  const stored = views.of<T>(apiVersion, resource).get(name, namespace);
  if (!stored) return client.create<T>(apiVersion, resource, wanted);
  const metadata = labels ? { ...stored.metadata, labels: { ...stored.metadata.labels, ...labels } } : stored.metadata;
  const changed = { ...stored, ...wanted, metadata };
  return deepEqual(changed, stored) || client.update(apiVersion, resource, changed);
}
