import { messageOf } from '../../machinery/errors/status-error.ts';
import { Code, GrpcError } from '../../net/grpc/connection.ts';
import type { Logger } from '../../observability/log.ts';
import type { EtcdClient } from './client.ts';
import { isOutOfSpace } from './failures.ts';
import { compact, get, hasVersion, put, range, transaction } from './protocol.ts';

/** Every server of a cluster, kube-apiserver too, takes its turn by this key. Its value is the compacted revision. */
const TURN_KEY = 'compact_rev_key';
const TIMEOUT_MS = 60_000;

/** A full etcd refuses the claim of a turn, and needs compacting most of all. */
function whenFull(error: unknown): boolean {
  if (isOutOfSpace(error)) return true;
  throw error;
}

/**
 * Compacts etcd up to the revision of one interval ago, unless another server has done so since then. Returns the
 * function that stops it.
 */
export function keepCompactingEtcd(client: EtcdClient, intervalMs: number, log: Logger): () => void {
  let seen: { version: number; revision: number } | undefined;
  async function round(): Promise<void> {
    const deadline = performance.now() + TIMEOUT_MS;
    const before = seen;
    const claim =
      before &&
      transaction([hasVersion(TURN_KEY, before.version)], [put(TURN_KEY, `${before.revision}`)], get(TURN_KEY));
    const isOurTurn = claim && (await client.write(claim, deadline).then(({ succeeded }) => succeeded, whenFull));
    const { pairs, revision } = await client.read(range({ key: TURN_KEY }), deadline);
    seen = { version: pairs[0]?.version ?? 0, revision };
    if (!before || !isOurTurn) return;
    // kine answers only once it has deleted the rows.
    await client.read(compact(before.revision), deadline, TIMEOUT_MS).catch((error: unknown) => {
      // It is compacted that far already, or has been restored.
      if (!(error instanceof GrpcError && error.code === Code.outOfRange)) throw error;
    });
  }
  const report = (error: unknown): void => log.warn('Unable to compact etcd', { err: messageOf(error) });
  const timer = setInterval(() => round().catch(report), intervalMs).unref();
  return () => clearInterval(timer);
}
