import type { CSIStorageCapacity } from '#catalog/types/storage.v1.ts';
import { nodeExpressionWarnings, nodeLabelAdvice } from '../../kind-helpers/node-labels.ts';
import { Quantity } from '../../machinery/quantity.ts';
import { showSelector } from '../../machinery/selectors/convert.ts';
import { dnsSubdomain } from '../../machinery/validation/formats.ts';
import { checkLabelSelector, hasInvalidLabelValue } from '../../machinery/validation/labels.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { STORAGE_VERSION } from './parameters.ts';

export const csiStorageCapacities: ResourceDefinition = defineResource<CSIStorageCapacity>(
  STORAGE_VERSION,
  'csistoragecapacities',
  {
    requiresVersion: true,
    recheckMetadata: 'both',
    validate({ nodeTopology, storageClassName, capacity }, check, old) {
      checkLabelSelector(nodeTopology, check.at('nodeTopology'), { anyValue: hasInvalidLabelValue(old?.nodeTopology) });
      check.at('storageClassName').matches(storageClassName, dnsSubdomain);
      if (capacity && Quantity.parse(capacity).sign < 0) {
        check.at('capacity').invalid(capacity, 'must be greater than or equal to 0');
      }
      if (!old) return;
      check.at('nodeTopology').immutable(nodeTopology, old.nodeTopology, nodeTopology && showSelector(nodeTopology));
      check.at('storageClassName').immutable(storageClassName, old.storageClassName);
    },
    warnings: ({ nodeTopology }) => [
      ...nodeExpressionWarnings('nodeTopology', nodeTopology?.matchExpressions),
      ...Object.keys(nodeTopology?.matchLabels ?? {})
        .filter(nodeLabelAdvice)
        .map((key) => `nodeTopology.matchLabels.${key}: ${nodeLabelAdvice(key)}`),
    ],
  },
);
