// The default rights that come with a gate which switches no API. Those of the other gates are in the catalog,
// which comes first where it names the same gate.

import type { JsonObject } from '../machinery/json/value.ts';
import type { Feature } from './features.ts';
import type { GatedFacts } from './format.ts';

const READ = 'get list watch';
const DEVICES = 'resource.k8s.io';
const EVENTS = { verbs: ['create', 'patch', 'update'], apiGroups: ['', 'events.k8s.io'], resources: ['events'] };

const rule = (verbs: string, resources: string, group = ''): JsonObject => ({
  verbs: verbs.split(' '),
  apiGroups: [group],
  resources: resources.split(' '),
});

const inRole = (gate: Feature, name: string, rule: JsonObject): GatedFacts => ({
  gate,
  resource: 'clusterroles',
  name,
  rule,
});

/** A role, and its binding to the controller's ServiceAccount. */
function controller(gate: Feature, account: string, rules: JsonObject[]): GatedFacts[] {
  const name = `system:controller:${account}`;
  const metadata = {
    name,
    labels: { 'kubernetes.io/bootstrapping': 'rbac-defaults' },
    annotations: { 'rbac.authorization.kubernetes.io/autoupdate': 'true' },
  };
  const subjects = [{ kind: 'ServiceAccount', name: account, namespace: 'kube-system' }];
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name };
  return [
    { gate, resource: 'clusterroles', name, object: { metadata, rules } },
    { gate, resource: 'clusterrolebindings', name, object: { metadata, subjects, roleRef } },
  ];
}

export const gateRules = (): GatedFacts[] => [
  ...controller('DRADeviceTaints', 'device-taint-eviction-controller', [
    rule('delete get list watch', 'pods'),
    rule('patch update', 'pods/status'),
    ...['resourceclaims', 'resourceslices', 'deviceclasses', 'devicetaintrules'].map((each) =>
      rule(READ, each, DEVICES),
    ),
    EVENTS,
  ]),
  inRole('DRAExtendedResource', 'system:kube-scheduler', rule('create delete', 'resourceclaims', DEVICES)),
  inRole('DRADeviceTaints', 'system:kube-scheduler', rule(READ, 'devicetaintrules', DEVICES)),
  inRole('ComponentFlagz', 'system:monitoring', { verbs: ['get'], nonResourceURLs: ['/flagz'] }),
  inRole('ComponentStatusz', 'system:monitoring', { verbs: ['get'], nonResourceURLs: ['/statusz'] }),
  inRole('KubeletFineGrainedAuthz', 'system:kubelet-api-admin', rule('*', 'nodes/configz nodes/healthz nodes/pods')),
  inRole('KubeletServiceAccountTokenForCredentialProviders', 'system:node', rule('get', 'serviceaccounts')),
  ...controller('LegacyServiceAccountTokenCleanUp', 'legacy-service-account-token-cleaner', [
    { ...rule('get', 'configmaps'), resourceNames: ['kube-apiserver-legacy-service-account-token-tracking'] },
    rule('delete patch', 'secrets'),
  ]),
  inRole('PodDisruptionConditions', 'system:controller:disruption-controller', rule('patch update', 'pods/status')),
  inRole('PodDisruptionConditions', 'system:controller:node-controller', rule('get', 'pods')),
  inRole('PodDisruptionConditions', 'system:controller:pod-garbage-collector', rule('patch', 'pods/status')),
  ...controller('SELinuxChangePolicy', 'selinux-warning-controller', [
    EVENTS,
    ...['persistentvolumes', 'persistentvolumeclaims', 'pods'].map((each) => rule(READ, each)),
    rule(READ, 'csidrivers', 'storage.k8s.io'),
  ]),
  inRole(
    'StatefulSetAutoDeletePVC',
    'system:controller:statefulset-controller',
    rule('delete update', 'persistentvolumeclaims'),
  ),
];
