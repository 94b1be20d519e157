// A field behind a closed gate is dropped, unless the old object already used it.

import type { PodSpec, PodStatus, PodTemplateSpec } from '#catalog/types/core.v1.ts';
import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import { CONTAINER_APP_ARMOR } from '../../../kind-helpers/pod-annotations.ts';
import { containerStatusesOf, containersOf, isSidecar } from '../../../kind-helpers/pod-containers.ts';
import type { Int64 } from '../../../machinery/json/value.ts';
import type { Feature, Features } from '../../../releases/features.ts';
import { podAffinityTerms } from './label-keys.ts';
import type { GroupedSpec } from './validation/scheduling-group.ts';

interface GatedField<Root> {
  readonly gate: Feature;
  /** Before this, the field was refused or unknown instead. */
  readonly since?: Feature;
  isUsed(root: Root): boolean;
  drop(root: Root): void;
}

const gated = <Root, Holder>(
  gate: Feature,
  holders: (root: Root) => readonly (Holder | undefined)[] | undefined,
  ...fields: (keyof Holder)[]
): GatedField<Root> => ({
  gate,
  isUsed: (root) => holders(root)?.some((holder) => fields.some((field) => holder?.[field] !== undefined)) ?? false,
  drop(root) {
    for (const holder of holders(root) ?? [])
      for (const field of fields) if (holder?.[field] !== undefined) delete holder[field];
  },
});

const itself = <T>(root: T): T[] => [root];
const projections = (spec: PodSpec) => spec.volumes?.flatMap(({ projected }) => projected?.sources ?? []);
const allButSidecars = ({ containers, initContainers = [], ephemeralContainers = [] }: PodSpec) => [
  ...(containers ?? []),
  ...initContainers.filter((container) => !isSidecar(container)),
  ...ephemeralContainers,
];
const unlessEmpty = <T>(items: T[] | undefined): T[] | undefined => (items?.length ? items : undefined);
const envSources = (spec: PodSpec) =>
  containersOf(spec).flatMap(({ env = [] }) => env.map(({ valueFrom }) => valueFrom));
const mounts = (spec: PodSpec) => containersOf(spec).flatMap(({ volumeMounts = [] }) => volumeMounts);
const hooks = (spec: PodSpec) =>
  containersOf(spec).flatMap(({ lifecycle }) => [lifecycle?.postStart, lifecycle?.preStop]);
const security = (spec: PodSpec) => [spec.securityContext];
const securityContexts = (spec: PodSpec) => [spec, ...containersOf(spec)].map(({ securityContext }) => securityContext);
const spreads = (spec: PodSpec) => spec.topologySpreadConstraints;

const volumeSources = ({ volumes = [] }: PodSpec) =>
  volumes.flatMap(({ configMap, secret, downwardAPI, projected }) => [configMap, secret, downwardAPI, projected]);
const volumeFiles = (spec: PodSpec): ({ user?: Int64 } | undefined)[] => [
  ...volumeSources(spec).flatMap((source): { user?: Int64 }[] => (source && 'items' in source && source.items) || []),
  ...(projections(spec) ?? []).flatMap((source) => [
    ...[source.configMap, source.secret, source.downwardAPI].flatMap((each): { user?: Int64 }[] => each?.items ?? []),
    source.serviceAccountToken,
    source.clusterTrustBundle,
    source.podCertificate,
  ]),
];
const probes = (spec: PodSpec) =>
  containersOf(spec).flatMap((each) => [each.livenessProbe, each.readinessProbe, each.startupProbe]);

const stopSignals: GatedField<PodSpec> = {
  gate: 'ContainerStopSignals',
  isUsed: (spec) => containersOf(spec).some(({ lifecycle }) => lifecycle?.stopSignal !== undefined),
  drop(spec) {
    for (const container of containersOf(spec)) {
      if (container.lifecycle?.stopSignal === undefined) continue;
      delete container.lifecycle.stopSignal;
      if (!container.lifecycle.postStart && !container.lifecycle.preStop) delete container.lifecycle;
    }
  },
};

const sleeps = gated('PodLifecycleSleepAction', hooks, 'sleep');

function dropSleepHooks(spec: PodSpec): void {
  for (const container of containersOf(spec)) {
    const { lifecycle } = container;
    if (!lifecycle) continue;
    for (const hook of ['postStart', 'preStop'] as const) {
      const { sleep, exec, httpGet, tcpSocket } = lifecycle[hook] ?? {};
      if (sleep && !exec && !httpGet && !tcpSocket) delete lifecycle[hook];
    }
    if (!lifecycle.postStart && !lifecycle.preStop && lifecycle.stopSignal === undefined) delete container.lifecycle;
  }
}

/** The whole volume goes, and its mounts with it. */
const imageVolumes: GatedField<PodSpec> = {
  gate: 'ImageVolume',
  isUsed: ({ volumes = [] }) => volumes.some(({ image }) => image),
  drop(spec) {
    if (!imageVolumes.isUsed(spec)) return;
    const names = new Set(spec.volumes?.filter(({ image }) => image).map(({ name }) => name));
    spec.volumes = unlessEmpty(spec.volumes?.filter(({ image }) => !image));
    for (const container of containersOf(spec)) {
      container.volumeMounts = unlessEmpty(container.volumeMounts?.filter(({ name }) => !names.has(name)));
    }
  },
};

const procMounts: GatedField<PodSpec> = {
  gate: 'ProcMountType',
  isUsed: (spec) =>
    containersOf(spec).some(({ securityContext }) => (securityContext?.procMount ?? 'Default') !== 'Default'),
  drop(spec) {
    for (const { securityContext } of containersOf(spec))
      if (securityContext?.procMount !== undefined) securityContext.procMount = 'Default';
  },
};

const appArmorAnnotations: GatedField<ObjectMeta> = {
  gate: 'AppArmor',
  isUsed: ({ annotations = {} }) => Object.keys(annotations).some((key) => key.startsWith(CONTAINER_APP_ARMOR)),
  drop(metadata) {
    const kept = Object.entries(metadata.annotations ?? {}).filter(([key]) => !key.startsWith(CONTAINER_APP_ARMOR));
    metadata.annotations = kept.length > 0 ? Object.fromEntries(kept) : undefined;
  },
};

const ALPHA_FIELDS: readonly GatedField<PodSpec>[] = [
  gated('AtomicWriteVolumeUserFields', volumeSources, 'defaultUser'),
  gated('AtomicWriteVolumeUserFields', volumeFiles, 'user'),
  gated('EmptyDirVolumeMode', (spec: PodSpec) => spec.volumes?.map(({ emptyDir }) => emptyDir), 'mode'),
  gated('EvictionRequestAPI', itself<PodSpec>, 'evictionResponders'),
  gated('GRPCContainerProbeTLS', (spec: PodSpec) => probes(spec).map((probe) => probe?.grpc), 'mode'),
  gated(
    'H2CContainerProbe',
    (spec: PodSpec) => [...probes(spec), ...hooks(spec)].map((each) => each?.httpGet),
    'protocol',
  ),
  gated('VolumeBindMountOptions', mounts, 'bindMountOptions'),
];

const SPEC_FIELDS: readonly GatedField<PodSpec>[] = [
  ...ALPHA_FIELDS.map((field) => ({ ...field, since: 'AlphaVolumeAndProbeFields' as const })),
  gated('AppArmor', securityContexts, 'appArmorProfile'),
  gated('AppArmorFields', securityContexts, 'appArmorProfile'),
  gated('ClusterTrustBundleProjection', projections, 'clusterTrustBundle'),
  gated('ContainerRestartRules', containersOf, 'restartPolicyRules'),
  { ...gated('ContainerRestartRules', allButSidecars, 'restartPolicy'), since: 'ContainerRestartPolicyDropped' },
  stopSignals,
  gated('DynamicResourceAllocation', itself<PodSpec>, 'resourceClaims'),
  gated('DynamicResourceAllocation', (spec) => containersOf(spec).map(({ resources }) => resources), 'claims'),
  gated('EnvFiles', envSources, 'fileKeyRef'),
  gated('GenericWorkload', itself<GroupedSpec>, 'schedulingGroup', 'workloadRef'),
  gated('HostnameOverride', itself<PodSpec>, 'hostnameOverride'),
  imageVolumes,
  gated('InPlacePodVerticalScaling', containersOf, 'resizePolicy'),
  gated('MatchLabelKeysInPodAffinity', podAffinityTerms, 'matchLabelKeys', 'mismatchLabelKeys'),
  gated('MatchLabelKeysInPodTopologySpread', spreads, 'matchLabelKeys'),
  gated('MinDomainsInPodTopologySpread', spreads, 'minDomains'),
  gated('NodeInclusionPolicyInPodTopologySpread', spreads, 'nodeAffinityPolicy', 'nodeTaintsPolicy'),
  gated('PodCertificateRequest', projections, 'podCertificate'),
  { ...sleeps, since: 'EmptiedHooksDropped', drop: dropSleepHooks },
  sleeps,
  gated('PodLevelResources', itself<PodSpec>, 'resources'),
  gated('PodSchedulingReadiness', itself<PodSpec>, 'schedulingGates'),
  procMounts,
  gated('RecursiveReadOnlyMounts', mounts, 'recursiveReadOnly'),
  gated('SELinuxChangePolicy', security, 'seLinuxChangePolicy'),
  gated('SidecarContainers', (spec) => spec.initContainers, 'restartPolicy'),
  gated('SupplementalGroupsPolicy', security, 'supplementalGroupsPolicy'),
  gated('UserNamespacesSupport', itself<PodSpec>, 'hostUsers'),
];

const deviceHealths = (status: PodStatus) =>
  containerStatusesOf(status).flatMap(({ allocatedResourcesStatus = [] }) =>
    allocatedResourcesStatus.flatMap(({ resources = [] }) => resources),
  );

const STATUS_FIELDS: readonly GatedField<PodStatus>[] = [
  gated('CSIVolumeHealth', itself<PodStatus>, 'volumeHealth'),
  gated('DRAExtendedResource', itself<PodStatus>, 'extendedResourceClaimStatus'),
  gated('DRANodeAllocatableResources', itself<PodStatus>, 'nodeAllocatableResourceClaimStatuses'),
  gated('DynamicResourceAllocation', itself<PodStatus>, 'resourceClaimStatuses'),
  gated(
    'ImageVolumeWithDigest',
    (status) => containerStatusesOf(status).flatMap((each) => each.volumeMounts ?? []),
    'volumeStatus',
  ),
  gated('InPlacePodLevelResourcesVerticalScaling', itself<PodStatus>, 'resources', 'allocatedResources'),
  gated('InPlacePodVerticalScaling', containerStatusesOf, 'resources', 'allocatedResources'),
  gated('PodHostIPs', itself<PodStatus>, 'hostIPs'),
  gated('PodObservedGenerationTracking', (status) => [status, ...(status.conditions ?? [])], 'observedGeneration'),
  gated('RecursiveReadOnlyMounts', containerStatusesOf, 'volumeMounts'),
  gated('ResourceHealthStatus', containerStatusesOf, 'allocatedResourcesStatus'),
  gated('ResourceHealthStatusMessage', deviceHealths, 'message'),
  gated('SupplementalGroupsPolicy', containerStatusesOf, 'user'),
];

const dropping =
  <Root>(fields: readonly GatedField<Root>[]) =>
  (root: Root, old: Root | undefined, features: Features): void => {
    for (const { gate, since, isUsed, drop } of fields)
      if (!features.has(gate) && (!since || features.has(since)) && !(old && isUsed(old))) drop(root);
  };

const dropSpecFields = dropping(SPEC_FIELDS);
const dropAnnotations = dropping([appArmorAnnotations]);

export function dropGatedPodFields(pod: PodTemplateSpec, old: PodTemplateSpec | undefined, features: Features): void {
  dropSpecFields(pod.spec, old?.spec, features);
  dropAnnotations(pod.metadata, old?.metadata, features);
}

export const dropGatedStatusFields = dropping(STATUS_FIELDS);

/** Where a write to the status drops nothing, the next write to the pod drops what its spec has no use for. */
export function dropUnusedStatusFields(status: PodStatus, spec: PodSpec, features: Features): void {
  for (const { gate, drop } of STATUS_FIELDS) {
    if (features.has(gate) || gate === 'PodHostIPs') continue;
    if (!SPEC_FIELDS.some((field) => field.gate === gate && field.isUsed(spec))) drop(status);
  }
}
