import { CLAIM, POD } from '../kinds.ts';
import { controlledBy, isDeleted, nameOf } from '../objects.ts';
import type { Cluster } from '../runtime/cluster.ts';

/** Makes the claim of each ephemeral volume, which goes with its pod. */
export function makeEphemeralClaims(cluster: Cluster): void {
  const { writer } = cluster.actor('ephemeral-volume-controller');
  const [pods, claims] = [cluster.mirror(POD), cluster.mirror(CLAIM)];
  const loop = cluster.loop("make a pod's claims", async (key) => {
    const pod = pods.get(key);
    if (!pod || isDeleted(pod)) return;
    const { namespace } = pod.metadata;
    for (const volume of pod.spec.volumes ?? []) {
      const template = volume.ephemeral?.volumeClaimTemplate;
      const name = `${nameOf(pod)}-${volume.name}`;
      if (!template || claims.get(name, namespace)) continue;
      const { labels, annotations } = template.metadata;
      await writer.create(CLAIM, {
        metadata: { name, namespace, labels, annotations, ownerReferences: [controlledBy(POD, pod)] },
        spec: template.spec,
      });
    }
  });
  pods.follow((pod, _, key) => pod?.spec.volumes?.some(({ ephemeral }) => ephemeral) && loop.add(key));
}
