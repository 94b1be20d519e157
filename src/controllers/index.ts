import { publishAuthentication } from './authentication-config-map.ts';
import { bootstrapRbac } from './bootstrap-rbac.ts';
import type { Controller } from './controller.ts';
import { keepDefaultServiceCidr } from './default-service-cidr.ts';
import { keepFlowControlObjects } from './flow-control-objects.ts';
import { collectIdentityLeases, keepIdentityLease } from './identity-lease.ts';
import { keepKubernetesService, pointKubernetesServiceHere } from './kubernetes-service.ts';
import { trackLegacyTokens } from './legacy-token-tracking.ts';
import { keepOwnEndpoints, leaveOwnEndpoints } from './own-endpoints.ts';
import { announceRelease, withdrawRelease } from './running-releases.ts';
import { repairServiceAllocations } from './service-repair.ts';
import { keepSystemNamespaces } from './system-namespaces.ts';
import { createSystemPriorityClasses } from './system-priority-classes.ts';

/** The work inside the server, in stages. Those of one stage start together, and the server is ready after the last. */
export const CONTROLLER_STAGES: readonly (readonly Controller[])[] = [
  [
    { name: 'start-system-namespaces-controller', start: keepSystemNamespaces },
    { name: 'start-kubernetes-service-cidr-controller', start: keepDefaultServiceCidr },
    { name: 'start-service-ip-repair-controllers', start: repairServiceAllocations },
  ],
  [
    {
      name: 'bootstrap-controller',
      async start(env, context) {
        await Promise.all([keepKubernetesService(env, context), announceRelease(env, context)]);
      },
      async listening(env, context) {
        await Promise.all([pointKubernetesServiceHere(env, context), keepOwnEndpoints(env, context)]);
      },
      async leave(env, context) {
        await Promise.all([leaveOwnEndpoints(env, context), withdrawRelease(env, context)]);
      },
    },
    { name: 'start-kube-apiserver-identity-lease-controller', start: keepIdentityLease },
    { name: 'start-kube-apiserver-identity-lease-garbage-collector', start: collectIdentityLeases },
    { name: 'start-legacy-token-tracking-controller', start: trackLegacyTokens },
    { name: 'start-cluster-authentication-info-controller', start: publishAuthentication },
    { name: 'rbac/bootstrap-roles', start: bootstrapRbac },
    { name: 'scheduling/bootstrap-system-priority-classes', start: createSystemPriorityClasses },
    { name: 'priority-and-fairness-config-producer', start: keepFlowControlObjects },
  ],
];
