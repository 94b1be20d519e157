import type { Feature } from '../releases/features.ts';
import { podGroupProtection } from './cluster/pod-group-protection.ts';
import {
  certificateApproval,
  certificateSigning,
  certificateSubjectRestriction,
  clusterTrustBundleAttest,
} from './cluster/signers.ts';
import { taintNodesByCondition } from './cluster/taint-nodes-by-condition.ts';
import { namespaceLifecycle } from './namespace-lifecycle.ts';
import { defaultIngressClass } from './networking/default-ingress-class.ts';
import { denyServiceExternalIps } from './networking/deny-service-external-ips.ts';
import { nodeRestriction } from './nodes/index.ts';
import type { Plugin } from './plugin.ts';
import { podSecurity } from './pod-security/index.ts';
import { defaultTolerationSeconds } from './pods/default-toleration-seconds.ts';
import { limitRanger } from './pods/limit-ranger.ts';
import { nodeDeclaredFeatureValidator, podResizeValidator } from './pods/node-abilities.ts';
import { priority } from './pods/priority.ts';
import { runtimeClass } from './pods/runtime-class.ts';
import { serviceAccount } from './pods/service-account.ts';
import { podTopologyLabels } from './pods/topology-labels.ts';
import { resourceQuota } from './quota/index.ts';
import { persistentVolumeClaimResize } from './storage/claim-resize.ts';
import { defaultStorageClass } from './storage/default-storage-class.ts';
import { storageObjectInUseProtection } from './storage/in-use-protection.ts';

/** kube-apiserver's plugins in the order in which it runs them, and whether it runs each unless told otherwise. */
export const PLUGIN_ORDER: ReadonlyMap<string, boolean> = new Map(
  Object.entries({
    AlwaysAdmit: false,
    NamespaceAutoProvision: false,
    NamespaceLifecycle: true,
    NamespaceExists: false,
    LimitPodHardAntiAffinityTopology: false,
    LimitRanger: true,
    ServiceAccount: true,
    NodeRestriction: false,
    TaintNodesByCondition: true,
    AlwaysPullImages: false,
    ImagePolicyWebhook: false,
    PodSecurity: true,
    PodNodeSelector: false,
    Priority: true,
    DefaultTolerationSeconds: true,
    PodTolerationRestriction: false,
    EventRateLimit: false,
    ExtendedResourceToleration: false,
    DefaultStorageClass: true,
    StorageObjectInUseProtection: true,
    PodGroupProtection: true,
    OwnerReferencesPermissionEnforcement: false,
    PersistentVolumeClaimResize: true,
    RuntimeClass: true,
    CertificateApproval: true,
    CertificateSigning: true,
    ClusterTrustBundleAttest: true,
    CertificateSubjectRestriction: true,
    DefaultIngressClass: true,
    DenyServiceExternalIPs: false,
    PodTopologyLabels: true,
    NodeDeclaredFeatureValidator: true,
    PodResizeValidator: true,
    MutatingAdmissionPolicy: true,
    MutatingAdmissionWebhook: true,
    ValidatingAdmissionPolicy: true,
    ValidatingAdmissionWebhook: true,
    ResourceQuota: true,
    AlwaysDeny: false,
  }),
);

/** Plugins that do nothing, enabled or not, while their feature gate is closed. */
export const PLUGIN_GATES: ReadonlyMap<string, Feature> = new Map([
  ['MutatingAdmissionPolicy', 'MutatingAdmissionPolicy'],
  ['NodeDeclaredFeatureValidator', 'NodeDeclaredFeatures'],
  ['PodGroupProtection', 'GenericWorkload'],
  ['PodResizeValidator', 'PodResizeValidator'],
  ['PodTopologyLabels', 'PodTopologyLabelsAdmission'],
  ['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicy'],
]);

/** Those that most servers run. The rest are in `optional/`, which is loaded only if one of them is enabled. */
export const PLUGINS: readonly Plugin[] = [
  namespaceLifecycle,
  nodeRestriction,
  podSecurity,
  resourceQuota,
  certificateApproval,
  certificateSigning,
  certificateSubjectRestriction,
  clusterTrustBundleAttest,
  podGroupProtection,
  taintNodesByCondition,
  defaultIngressClass,
  denyServiceExternalIps,
  defaultTolerationSeconds,
  limitRanger,
  nodeDeclaredFeatureValidator,
  podResizeValidator,
  podTopologyLabels,
  priority,
  runtimeClass,
  serviceAccount,
  persistentVolumeClaimResize,
  defaultStorageClass,
  storageObjectInUseProtection,
];
