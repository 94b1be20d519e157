// The half of a kubelet that is about its node: it registers it, reports its status and renews its Lease.
import type { Lease } from '#catalog/types/coordination.v1.ts';
import type { Node } from '#catalog/types/core.v1.ts';
import { NODE_LEASE_NAMESPACE } from '../../kind-helpers/node-identity.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { formatMicroTime } from '../../machinery/time.ts';
import { gitVersionOf } from '../../releases/version.ts';
import { AddressPool, NODE_RANGE } from '../addresses.ts';
import { LEASE, NODE } from '../kinds.ts';
import { nameOf, uidOf, withMetadata } from '../objects.ts';
import type { Cluster } from '../runtime/cluster.ts';
import { contextOf, inBatches } from '../runtime/writer.ts';
import { addressOf, isDown, isSimulated, NUMBER, numberedNode, reportedStatus, usualLabels } from './simulated-node.ts';

const LEASE_SECONDS = 40;
const RENEWAL_MS = 10_000;

function leaseOf(node: Node, stored: Lease | undefined): Lease {
  const [name, time] = [nameOf(node), Date.now()];
  const ownerReferences = [{ apiVersion: NODE.apiVersion, kind: NODE.kind, name, uid: uidOf(node) }];
  return {
    metadata: { ...stored?.metadata, name, namespace: NODE_LEASE_NAMESPACE, ownerReferences },
    spec: {
      holderIdentity: name,
      leaseDurationSeconds: LEASE_SECONDS,
      renewTime: formatMicroTime(Math.floor(time / 1000), (time % 1000) * 1000),
    },
  };
}

/** Resolves once there are `count` numbered nodes. Those of an earlier start with more are deleted. */
export async function registerNodes(cluster: Cluster, count: number): Promise<void> {
  const { writer } = cluster.actor('kubelet', 'system:kubelet', 'kubelet');
  const [nodes, leases] = [cluster.mirror(NODE), cluster.view(LEASE)];
  const version = gitVersionOf(cluster.env.catalog);
  const pool = new AddressPool(NODE_RANGE);
  const withStatus = (node: Node): Node => ({
    ...node,
    status: reportedStatus(node, addressOf(node) ?? pool.addressFor(nameOf(node)), version),
  });
  nodes.follow((node, _, name) => {
    const address = node && addressOf(node);
    if (address) pool.note(name, address);
    else if (!node) pool.release(name);
  });

  const loop = cluster.loopOver(NODE, async (stored, name) => {
    if (!isSimulated(stored) || isDown(stored)) return;
    const labels = { ...usualLabels(name), ...stored.metadata.labels };
    const node = deepEqual(labels, stored.metadata.labels)
      ? stored
      : await writer.update(NODE, withMetadata(stored, { labels }));
    await writer.setStatus(NODE, node, withStatus(node).status);
    // Without admission, since a large cluster renews many in a second.
    await cluster.env.client.transact(
      (transaction) => transaction.put(leases, leaseOf(node, leases.get(name, NODE_LEASE_NAMESPACE))),
      { dryRun: false, context: contextOf(cluster.gate) },
    );
    loop.after(name, RENEWAL_MS);
  });

  const surplus = [...nodes.values()].filter(({ metadata }) => Number(metadata.annotations?.[NUMBER]) > count);
  if (surplus.length > 0)
    cluster.log.warn('Deleting the simulated nodes of an earlier start that had more, and their pods', {
      nodes: surplus.length,
    });
  await inBatches(surplus, (node) => writer.delete(NODE, node));
  const missing = Array.from({ length: count }, (_, index) => numberedNode(index + 1)).filter(
    (node) => !nodes.get(nameOf(node)),
  );
  await inBatches(missing, (node) => writer.create(NODE, withStatus(node)));
}
