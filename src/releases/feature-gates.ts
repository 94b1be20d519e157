// What `--feature-gates` may ask for. `features.ts` has the gates whose two states keelson has.
import { createRequire } from 'node:module';
import { StartError } from '../machinery/errors/start-error.ts';
import { quote } from '../machinery/errors/status-error.ts';
import type { Catalog } from './catalog.ts';
import { type Feature, isAtLeast, type Minor, rowOf } from './features.ts';

/** catalog/gates/<release>.json. A gate in no list is stable or deprecated, and can still be changed. */
export interface GateFacts {
  readonly alpha: readonly string[];
  readonly beta: readonly string[];
  readonly locked: readonly string[];
  /** From 1.35, the gates without which another cannot be open. */
  readonly needs?: Readonly<Record<string, readonly string[]>>;
}

export type Gates = ReadonlyMap<string, boolean>;

export const gateFacts = (release: Minor): GateFacts =>
  createRequire(import.meta.url)(`#catalog/gates/${release}.json`);

const names = (text: string): string[] => text.trim().split(/\s+/);

/** They change nothing here. Clusters often give one list to all components. */
export const INERT_GATES: readonly string[] = [
  // kube-apiserver knows these, and never asks for them.
  ...names(`
    AllowDNSOnlyNodeCSR AllowOverwriteTerminationGracePeriodSeconds AllowServiceExternalIPs
    CPUManagerPolicyAlphaOptions CPUManagerPolicyBetaOptions CPUManagerPolicyOptions CRIListStreaming
    CSIMigrationPortworx CSIMigrationRBD ChangeContainerStatusOnKubeletRestart
    CloudControllerManagerWatchBasedRoutesReconciliation CloudControllerManagerWebhook CloudDualStackNodeIPs
    ComponentSLIs ConsistentHTTPGetHandlers ContainerCheckpoint CronJobsScheduledAnnotation CustomCPUCFSQuotaPeriod
    DRASchedulerFilterTimeout DefaultPodSysctls DevicePluginCDIDevices DisableCPUQuotaWithExclusiveCPUs
    DisableNodeKubeProxyVersion EventedPLEG ExecProbeTimeout GangScheduling GracefulNodeShutdown
    GracefulNodeShutdownBasedOnPodPriority HPAOptimizedSelectorStore HonorPVReclaimPolicy HugepageAwareEviction
    ImageMaximumGCAge InPlacePodVerticalScalingExclusiveCPUs InPlacePodVerticalScalingExclusiveMemory
    InTreePluginAWSUnregister InTreePluginAzureDiskUnregister InTreePluginAzureFileUnregister
    InTreePluginGCEUnregister InTreePluginOpenStackUnregister InTreePluginPortworxUnregister InTreePluginRBDUnregister
    InTreePluginvSphereUnregister InterPodAffinityHostnameFastPath JobReadyPods
    KubeProxyDrainingTerminatingNodes KubeProxyIPVS KubeProxyNFTablesLocalhostNodePorts KubeletAllocatedPodsEndpoint KubeletCgroupDriverFromCRI
    KubeletCrashLoopBackOffMax KubeletEnsureSecretPulledImages KubeletPSI KubeletPodResourcesDynamicResources
    KubeletPodResourcesGet KubeletPodResourcesListUseActivePods KubeletRegistrationGetOnExistsOnly
    KubeletSeparateDiskGC KubeletTracing LegacySidecarContainers LocalStorageCapacityIsolationFSQuotaMonitoring
    LogarithmicScaleDown MemoryManager MemoryQoS NFTablesNetlink NFTablesProxyMode NewVolumeManagerReconstruction
    NodeControllerLeaseCircuitBreaker NodeLogQuery NodeSwap NominatedNodeNameForExpectation OpportunisticBatching
    PLEGOnDemandRelist PersistentVolumeClaimUnusedSinceTime PodAndContainerStatsFromCRI PodIndexLabel
    PodLevelResourceManagers PodReadyToStartContainersCondition PodsAPI PreventStaticPodAPIReferences QOSReserved
    ReduceDefaultCrashLoopBackOffDecay ReloadKubeletClientCAFile ReloadKubeletServerCertificateFile
    RotateKubeletServerCertificate RuntimeClassInImageCriApi SchedulerAsyncAPICalls SchedulerAsyncPreemption
    SchedulerPopFromBackoffQ SchedulerPreQueueingHints SchedulerQueueingHints SeparateTaintEvictionController
    SizeMemoryBackedVolumes StableLoadBalancerNodeSet StaleControllerConsistencyDaemonSet
    StaleControllerConsistencyHPA StaleControllerConsistencyJob StaleControllerConsistencyReplicaSet
    StaleControllerConsistencyStatefulSet StatefulSetSemanticRevisionComparison StorageCapacityScoring SystemdWatchdog
    TopologyManagerPolicyAlphaOptions TopologyManagerPolicyBetaOptions TopologyManagerPolicyOptions
    VolumeCapacityPriority WinDSR WinOverlay WindowsCPUAndMemoryAffinity WindowsGracefulNodeShutdown
    WindowsHostNetwork`),
  // These choose how it works inside: its caches, clients, logs and encoders.
  ...names(`
    APIServingWithRoutine AtomicFIFO BtreeWatchCache ClientsAllowCARotation ClientsAllowCBOR ClientsAllowTLSCacheGC
    ClientsPreferCBOR ConcurrentWatchObjectDecode ConsistentListFromCache ConsistentListFromCacheSkipTimeoutFallback
    ContextualLogging DetectCacheInconsistency DisableAllocatorDualWrite EtcdRangeStream InOrderInformers
    InOrderInformersBatchProcess InformerResourceVersion ListFromCacheSnapshot LoggingAlphaOptions LoggingBetaOptions
    NativeHistograms ResilientWatchCacheInitialization SeparateCacheWatchRPC SizeBasedListCostEstimate
    StorageNamespaceIndex StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf
    UnlockWhileProcessingFIFO WatchCacheInitializationPostStartHook WatchFromStorageWithoutResourceVersion
    WatchListClient`),
  // These only allow a flag or a setting that keelson refuses.
  ...names('DisableCloudProviders DisableKubeletCloudCredentialProviders'),
  // This chooses which free node ports are tried first.
  ...names('ServiceNodePortStaticSubrange'),
  // This chooses whether a WebSocket is translated here or by the kubelet.
  ...names('ExtendWebSocketsToKubelet'),
  // keelson always counts the cost of CEL as these do when they are opened.
  ...names('StrictCostEnforcementForVAP StrictCostEnforcementForWebhooks'),
];

/** A gate that cannot be open without another, and the first release that checks it. */
const NEEDS: readonly (readonly [gate: Feature, needed: Feature, from: Minor])[] = [
  ['AuthorizeNodeWithSelectors', 'AuthorizeWithSelectors', '1.31'],
  ['ServiceAccountTokenNodeBinding', 'ServiceAccountTokenNodeBindingValidation', '1.30'],
];

const refusal = (why: string): StartError => new StartError(`--feature-gates: ${why}`);

/** Each gate that `given` sets, by name or by its stage. Throws a StartError unless keelson can behave so. */
export function chooseGates({ name, release: { features: defaults, version } }: Catalog, given: Gates): Gates {
  const { alpha, beta, locked, needs = {} } = gateFacts(name);
  const chosen = new Map<string, boolean>();
  for (const [gate, isOpen] of given) {
    if (!Object.hasOwn(defaults, gate))
      throw refusal(`unrecognized feature gate ${quote(gate)} in Kubernetes ${version}`);
    if (locked.includes(gate) && isOpen !== defaults[gate])
      throw refusal(`cannot set feature gate ${gate} to ${isOpen}, feature is locked to ${!isOpen}`);
    const stage = gate === 'AllAlpha' ? alpha : gate === 'AllBeta' ? beta : undefined;
    for (const each of stage?.filter((other) => !given.has(other)) ?? [gate]) chosen.set(each, isOpen);
  }

  const canChange = (gate: string): boolean => {
    const { switchable, inertBefore } = rowOf(gate) ?? {};
    return switchable || INERT_GATES.includes(gate) || (inertBefore !== undefined && !isAtLeast(name, inertBefore));
  };
  const lacking = [...chosen].filter(([gate, isOpen]) => isOpen !== defaults[gate] && !canChange(gate));
  if (lacking.length > 0)
    throw refusal(`keelson does not have the behaviour of ${lacking.map((pair) => pair.join('=')).join(', ')}`);
  const isOpen = (gate: string): boolean | undefined => chosen.get(gate) ?? defaults[gate];
  for (const [gate, needed] of Object.entries(needs)) {
    const closed = needed.filter((each) => !isOpen(each));
    if (isOpen(gate) && closed.length > 0)
      throw refusal(`${gate} is enabled, but depends on features that are disabled: [${closed.join(' ')}]`);
  }
  for (const [gate, needed, from] of NEEDS)
    if (isAtLeast(name, from) && isOpen(gate) && isOpen(needed) === false)
      throw refusal(`${gate} feature requires ${needed} feature to be enabled`);
  return chosen;
}
