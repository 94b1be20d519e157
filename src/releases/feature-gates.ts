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
}

export type Gates = ReadonlyMap<string, boolean>;

export const gateFacts = (release: Minor): GateFacts =>
  createRequire(import.meta.url)(`#catalog/gates/${release}.json`);

const names = (text: string): string[] => text.trim().split(/\s+/);

/** They change nothing here. Clusters often give one list to all components. */
export const INERT_GATES: readonly string[] = [
  // kube-apiserver knows these, and never asks for them.
  ...names(`
    AllowDNSOnlyNodeCSR AllowOverwriteTerminationGracePeriodSeconds CPUManagerPolicyAlphaOptions
    CPUManagerPolicyBetaOptions CPUManagerPolicyOptions CSIMigrationPortworx CSIMigrationRBD CSIVolumeHealth
    CloudControllerManagerWebhook CloudDualStackNodeIPs ComponentSLIs ConsistentHTTPGetHandlers ContainerCheckpoint
    CronJobsScheduledAnnotation CustomCPUCFSQuotaPeriod DRASchedulerFilterTimeout DevicePluginCDIDevices
    DisableCPUQuotaWithExclusiveCPUs DisableNodeKubeProxyVersion EventedPLEG ExecProbeTimeout GracefulNodeShutdown
    GracefulNodeShutdownBasedOnPodPriority HonorPVReclaimPolicy ImageMaximumGCAge
    InPlacePodVerticalScalingExclusiveCPUs InPlacePodVerticalScalingExclusiveMemory InTreePluginAWSUnregister
    InTreePluginAzureDiskUnregister InTreePluginAzureFileUnregister InTreePluginGCEUnregister
    InTreePluginOpenStackUnregister InTreePluginPortworxUnregister InTreePluginRBDUnregister
    InTreePluginvSphereUnregister KubeProxyDrainingTerminatingNodes KubeletCgroupDriverFromCRI
    KubeletCrashLoopBackOffMax KubeletEnsureSecretPulledImages KubeletInUserNamespace KubeletPSI
    KubeletPodResourcesDynamicResources KubeletPodResourcesGet KubeletPodResourcesListUseActivePods
    KubeletRegistrationGetOnExistsOnly KubeletSeparateDiskGC KubeletTracing LegacySidecarContainers
    LocalStorageCapacityIsolationFSQuotaMonitoring LogarithmicScaleDown MemoryManager MemoryQoS NFTablesProxyMode
    NewVolumeManagerReconstruction NodeLogQuery NodeSwap NominatedNodeNameForExpectation PodAndContainerStatsFromCRI
    PodIndexLabel PodReadyToStartContainersCondition PreventStaticPodAPIReferences QOSReserved
    ReduceDefaultCrashLoopBackOffDecay ReloadKubeletServerCertificateFile RotateKubeletServerCertificate
    RuntimeClassInImageCriApi SchedulerAsyncAPICalls SchedulerAsyncPreemption SchedulerPopFromBackoffQ
    SchedulerQueueingHints SeparateTaintEvictionController SizeMemoryBackedVolumes
    StableLoadBalancerNodeSet StatefulSetSemanticRevisionComparison StorageCapacityScoring SystemdWatchdog
    TopologyManagerPolicyAlphaOptions TopologyManagerPolicyBetaOptions TopologyManagerPolicyOptions
    VolumeCapacityPriority WinDSR WinOverlay WindowsCPUAndMemoryAffinity WindowsGracefulNodeShutdown
    WindowsHostNetwork`),
  // These choose how it works inside: its caches, clients, logs and encoders.
  ...names(`
    APIServingWithRoutine BtreeWatchCache ClientsAllowCBOR ClientsPreferCBOR ConcurrentWatchObjectDecode
    ConsistentListFromCache ContextualLogging DetectCacheInconsistency DisableAllocatorDualWrite
    InOrderInformers InformerResourceVersion ListFromCacheSnapshot LoggingAlphaOptions LoggingBetaOptions
    ResilientWatchCacheInitialization SeparateCacheWatchRPC SizeBasedListCostEstimate StorageNamespaceIndex
    StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf WatchCacheInitializationPostStartHook
    WatchFromStorageWithoutResourceVersion WatchListClient`),
  // These only allow a flag or a setting that keelson refuses.
  ...names(`
    APIServerTracing DisableCloudProviders DisableKubeletCloudCredentialProviders ExternalServiceAccountTokenSigner
    StructuredAuthenticationConfigurationEgressSelector`),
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
  const { alpha, beta, locked } = gateFacts(name);
  const chosen = new Map<string, boolean>();
  for (const [gate, isOpen] of given) {
    if (!Object.hasOwn(defaults, gate))
      throw refusal(`unrecognized feature gate ${quote(gate)} in Kubernetes ${version}`);
    if (locked.includes(gate) && isOpen !== defaults[gate])
      throw refusal(`cannot set feature gate ${gate} to ${isOpen}, feature is locked to ${!isOpen}`);
    const stage = gate === 'AllAlpha' ? alpha : gate === 'AllBeta' ? beta : undefined;
    for (const each of stage?.filter((other) => !given.has(other)) ?? [gate]) chosen.set(each, isOpen);
  }

  const lacking = [...chosen].filter(
    ([gate, isOpen]) => isOpen !== defaults[gate] && !rowOf(gate)?.switchable && !INERT_GATES.includes(gate),
  );
  if (lacking.length > 0)
    throw refusal(`keelson does not have the behaviour of ${lacking.map((pair) => pair.join('=')).join(', ')}`);
  const isOpen = (gate: string): boolean | undefined => chosen.get(gate) ?? defaults[gate];
  for (const [gate, needed, from] of NEEDS)
    if (isAtLeast(name, from) && isOpen(gate) && isOpen(needed) === false)
      throw refusal(`${gate} feature requires ${needed} feature to be enabled`);
  return chosen;
}
