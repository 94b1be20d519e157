// Servers on one etcd note their releases there, in the keys of a collection that no API serves.
import { randomUUID } from 'node:crypto';
import type { Environment } from '../contracts/environment.ts';
import type { View } from '../contracts/views.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import type { KubeObject } from '../machinery/object.ts';
import { isAtLeast, type Minor } from '../releases/features.ts';
import { RELEASE_NOTES } from '../storage/etcd/keys.ts';
import type { ControllerContext } from './controller.ts';
import { keepReconciled, tryTo, withoutRaces } from './keep-reconciled.ts';

const WHAT = "note the server's release";
/** A running server's key is renewed every ten seconds. */
const LASTS_SECONDS = 15;
const NOTE: KubeObject = { metadata: {} };

const notesOf = ({ views }: Environment): View<KubeObject> => views.hidden(RELEASE_NOTES, 'v1', 'ConfigMap');
const ownKey = ({ catalog }: Environment): string => `running/${catalog.name}/${randomUUID()}`;

/** `running` now, or `written` since the last server that went back checked what is stored. */
export const releasesThat = (state: 'running' | 'written', env: Environment): Minor[] =>
  notesOf(env)
    .keys()
    .filter((key) => key.startsWith(`${state}/`))
    .map((key) => key.split('/')[1] as Minor);

/** Throws a StartError. */
export function refuseSkew(env: Environment): void {
  const { name } = env.catalog;
  const far = releasesThat('running', env).find(
    (other) => Math.abs(Number(name.slice(2)) - Number(other.slice(2))) > 1,
  );
  if (far)
    throw new StartError(
      `a server of release ${far} is using this etcd, and ${name} is more than one release from it. Change one release at a time, or stop that server first. One that was killed counts for about ${LASTS_SECONDS} seconds`,
    );
}

export async function announceRelease(env: Environment, context: ControllerContext): Promise<void> {
  if (!env.views.isShared) return;
  const [notes, { name }, { leaving }] = [notesOf(env), env.catalog, context];
  await keepReconciled(WHAT, { ...context, signal: leaving }, () =>
    env.client.transact((transaction) => {
      if (leaving.aborted) return;
      transaction.put(notes, NOTE, { key: env.once(ownKey), ttlMs: 1000 * LASTS_SECONDS });
      if (!releasesThat('written', env).includes(name)) transaction.put(notes, NOTE, { key: `written/${name}` });
    }),
  );
}

/** What a later release wrote has been checked, so the next start need not, unless that release goes on writing. */
export function forgetLaterReleases(env: Environment): Promise<void> {
  return withoutRaces(() =>
    env.client.transact((transaction) => {
      const running = releasesThat('running', env);
      for (const other of releasesThat('written', env))
        if (!isAtLeast(env.catalog.name, other) && !running.includes(other))
          transaction.delete(notesOf(env), `written/${other}`);
    }),
  );
}

export async function withdrawRelease(env: Environment, context: ControllerContext): Promise<void> {
  if (!env.views.isShared) return;
  const withdraw = (): Promise<void> =>
    env.client.transact((transaction) => transaction.delete(notesOf(env), env.once(ownKey)));
  await tryTo(WHAT, context, withoutRaces(withdraw));
}
