import type { Pod } from '#catalog/types/core.v1.ts';
import { hasReason, messageOf, StatusError } from '../../machinery/errors/status-error.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { type Kind, POD } from '../kinds.ts';
import { nameOf } from '../objects.ts';
import type { Actor } from '../runtime/cluster.ts';
import { inBatches } from '../runtime/writer.ts';

/** One sync makes or deletes no more, so that a status is written now and then. */
export const MAX_AT_ONCE = 500;

/** There is no use in trying again, or in telling anyone. */
export const isNamespaceTerminating = (error: unknown): boolean =>
  hasReason(error, 'Forbidden') &&
  (error.details?.causes?.some(({ reason }) => reason === 'NamespaceTerminating') ?? false);

/** Resolves to why `work` was refused, so that a status can be written before that is thrown. */
export const refusalOf = (work: Promise<unknown>): Promise<StatusError | undefined> =>
  work.then(
    () => undefined,
    (error: unknown) => {
      if (!(error instanceof StatusError)) throw error;
      return isNamespaceTerminating(error) ? undefined : error;
    },
  );

/** Makes and deletes the pods of one kind of owner, and says so in Events. */
export class PodControl {
  constructor(
    private readonly actor: Actor,
    private readonly kind: Kind,
  ) {}

  create(owner: KubeObject, pods: readonly Pod[]): Promise<void> {
    const { writer, events } = this.actor;
    return inBatches(pods.slice(0, MAX_AT_ONCE), async (pod) => {
      try {
        const made = await writer.create(POD, pod);
        events.normal(this.kind, owner, 'SuccessfulCreate', `Created pod: ${nameOf(made)}`);
      } catch (error) {
        if (!isNamespaceTerminating(error))
          events.warning(this.kind, owner, 'FailedCreate', `Error creating: ${messageOf(error)}`);
        throw error;
      }
    });
  }

  delete(owner: KubeObject, pods: readonly Pod[]): Promise<void> {
    const { writer, events } = this.actor;
    return inBatches(pods.slice(0, MAX_AT_ONCE), async (pod) => {
      try {
        await writer.delete(POD, pod);
        events.normal(this.kind, owner, 'SuccessfulDelete', `Deleted pod: ${nameOf(pod)}`);
      } catch (error) {
        events.warning(this.kind, owner, 'FailedDelete', `Error deleting: ${messageOf(error)}`);
        throw error;
      }
    });
  }
}
