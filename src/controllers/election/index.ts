// Coordinated leader election: the server chooses which LeaseCandidate holds a Lease.
import type { Lease } from '#catalog/types/coordination.v1.ts';
import type { LeaseCandidate } from '#catalog/types/coordination.v1beta1.ts';
import type { Environment } from '../../contracts/environment.ts';
import { WorkQueue } from '../../registry/work-queue.ts';
import type { ControllerContext } from '../controller.ts';
import { keepReconciled } from '../keep-reconciled.ts';
import { CANDIDACY_MS, hasLapsed, microTime, nextStep } from './next-step.ts';

const LEASES = ['coordination.k8s.io/v1', 'leases'] as const;
const CANDIDATES = ['coordination.k8s.io/v1beta1', 'leasecandidates'] as const;
/** Nothing is written when a Lease expires or a ping goes unanswered, so those are found by looking. */
const CHECK_MS = 1000;

/** Every server does this. Each write names the version that it read, so only one of them takes a step. */
export async function holdElections({ views, client }: Environment, context: ControllerContext): Promise<void> {
  const [leases, candidates] = [views.of<Lease>(...LEASES), views.of<LeaseCandidate>(...CANDIDATES)];
  const byLease = new Map<string, Map<string | undefined, LeaseCandidate>>();

  const queue = new WorkQueue('elect a leader', context, async (key) => {
    const [namespace = '', name = ''] = key.split(/\/(.*)/s);
    const [lease, now] = [leases.get(name, namespace), Date.now()];
    const { ping = [], spec } = nextStep([...(byLease.get(key)?.values() ?? [])], lease?.spec, now);
    for (const each of ping)
      await client.update(...CANDIDATES, { ...each, spec: { ...each.spec, pingTime: microTime(now) } });
    if (!spec) return;
    if (lease) await client.update(...LEASES, { ...lease, spec });
    else await client.create<Lease>(...LEASES, { metadata: { name, namespace }, spec });
  });

  candidates.follow((current, previous) => {
    const { metadata, spec } = (current ?? previous) as LeaseCandidate;
    const key = `${metadata.namespace}/${spec.leaseName}`;
    const group = byLease.get(key) ?? new Map<string | undefined, LeaseCandidate>();
    if (current) group.set(metadata.name, current);
    else group.delete(metadata.name);
    if (group.size > 0) byLease.set(key, group);
    else byLease.delete(key);
    queue.add(key);
  });
  const checkAll = async (): Promise<void> => {
    for (const key of byLease.keys()) queue.add(key);
  };
  await keepReconciled('hold elections', context, checkAll, CHECK_MS);

  async function deleteLapsed(): Promise<void> {
    for (const each of candidates.list()) {
      const { name = '', namespace = '', resourceVersion } = each.metadata;
      if (hasLapsed(each, Date.now()))
        await client.delete(...CANDIDATES, name, namespace, { preconditions: { resourceVersion } });
    }
  }
  await keepReconciled('delete lapsed LeaseCandidates', context, deleteLapsed, CANDIDACY_MS);
}
