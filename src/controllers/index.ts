import type { Environment } from '../contracts/environment.ts';
import type { Logger } from '../observability/log.ts';
import { publishAuthentication } from './authentication-config-map.ts';
import { bootstrapRbac } from './bootstrap-rbac.ts';
import { keepDefaultServiceCidr } from './default-service-cidr.ts';
import { keepFlowControlObjects } from './flow-control-objects.ts';
import { collectIdentityLeases, keepIdentityLease } from './identity-lease.ts';
import { keepKubernetesService, pointKubernetesServiceHere } from './kubernetes-service.ts';
import { trackLegacyTokens } from './legacy-token-tracking.ts';
import { keepOwnEndpoints, leaveOwnEndpoints } from './own-endpoints.ts';
import { repairServiceAllocations } from './service-repair.ts';
import { keepSystemNamespaces } from './system-namespaces.ts';
import { createSystemPriorityClasses } from './system-priority-classes.ts';

export interface ControllerContext {
  readonly log: Logger;
  /** Aborted when the server stops. A controller that goes on working must then stop too. */
  readonly signal: AbortSignal;
  /** Aborted earlier, as soon as the server is told to stop. */
  readonly leaving: AbortSignal;
  /** The IP address that clients are told. */
  readonly address: string;
  /** Until the server listens, the port that it will try first. */
  securePort(): number;
  /** The CAs and headers by which clients are known, as their ConfigMap has them. */
  trustedClients(): Record<string, string>;
}

export interface Controller {
  /** kube-apiserver's name for it, which `/readyz` shows after `poststarthook/`. */
  readonly name: string;
  /** Resolves when its first round is done. */
  start(env: Environment, context: ControllerContext): Promise<void>;
  /** Called once the port is open, and so known for certain. */
  listening?(env: Environment, context: ControllerContext): Promise<void>;
  /** Called when the server is told to stop, while it still serves. */
  leave?(env: Environment, context: ControllerContext): Promise<void>;
}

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
      start: keepKubernetesService,
      async listening(env, context) {
        await Promise.all([pointKubernetesServiceHere(env, context), keepOwnEndpoints(env, context)]);
      },
      leave: leaveOwnEndpoints,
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
