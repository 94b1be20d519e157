import type { Resources } from '../../contracts/resources.ts';
import type { Plugin } from '../plugin.ts';
import { alwaysAdmit, alwaysDeny } from './always.ts';
import { alwaysPullImages } from './always-pull-images.ts';
import { limitAntiAffinityTopology } from './anti-affinity-topology.ts';
import { eventRateLimit } from './event-rate-limit.ts';
import { extendedResourceToleration } from './extended-resource-toleration.ts';
import { imagePolicyWebhook } from './image-policy-webhook.ts';
import { namespaceAutoProvision, namespaceExists } from './namespaces.ts';
import { ownerReferencesPermission } from './owner-references.ts';
import { podNodeSelector } from './pod-node-selector.ts';
import { podTolerationRestriction } from './pod-toleration-restriction.ts';

export const optionalPlugins = (resources: Resources): Plugin[] => [
  alwaysAdmit,
  alwaysDeny,
  alwaysPullImages,
  eventRateLimit,
  extendedResourceToleration,
  imagePolicyWebhook,
  limitAntiAffinityTopology,
  namespaceAutoProvision,
  namespaceExists,
  ownerReferencesPermission(resources),
  podNodeSelector,
  podTolerationRestriction,
];
