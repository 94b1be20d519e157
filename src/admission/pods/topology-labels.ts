import type { Binding, Node, Pod } from '#catalog/types/core.v1.ts';
import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import { on, type Plugin } from '../plugin.ts';

/** A pod gets its node's zone and region, so that it can learn them without reading the Node. */
export const podTopologyLabels: Plugin = {
  name: 'PodTopologyLabels',
  steps({ views, features }) {
    const domain = features.has('TopologyLabelsOfNodes') ? 'topology.kubernetes.io' : 'topology.k8s.io';
    const keys = [`${domain}/region`, `${domain}/zone`];
    function copy(nodeName: string | undefined, metadata: ObjectMeta): void {
      const labels = nodeName ? views.of<Node>('v1', 'nodes').get(nodeName)?.metadata.labels : undefined;
      for (const key of keys)
        if (labels?.[key] !== undefined) metadata.labels = { ...metadata.labels, [key]: labels[key] };
    }
    return {
      mutate: [
        on<Pod>(['CREATE'], ['pods'], ({ object }) => copy(object.spec.nodeName, object.metadata)),
        on<Binding>(['CREATE'], ['pods/binding'], ({ object: { target, metadata } }) => {
          if (target.kind === 'Node') copy(target.name, metadata);
        }),
      ],
    };
  },
};
