import { StartError } from '../machinery/errors/start-error.ts';
import { quote } from '../machinery/errors/status-error.ts';
import type { Catalog } from './catalog.ts';
import { isAtLeast, rowOf } from './features.ts';

const names = (text: string): string[] => text.trim().split(/\s+/);

/** They concern other components, or how kube-apiserver works inside. Clusters often give one list to all. */
export const INERT_GATES: readonly string[] = names(`
  APIServingWithRoutine BtreeWatchCache ClientsAllowCBOR ClientsPreferCBOR CloudControllerManagerWebhook
  ConcurrentWatchObjectDecode ConsistentListFromCache ContainerCheckpoint ContextualLogging CPUManagerPolicyAlphaOptions
  CPUManagerPolicyBetaOptions CSIVolumeHealth CustomCPUCFSQuotaPeriod DeclarativeValidation DetectCacheInconsistency
  DisableCPUQuotaWithExclusiveCPUs DisableNodeKubeProxyVersion DRASchedulerFilterTimeout EventedPLEG ExecProbeTimeout
  GracefulNodeShutdown GracefulNodeShutdownBasedOnPodPriority ImageMaximumGCAge InformerResourceVersion InOrderInformers
  InPlacePodVerticalScalingExclusiveCPUs InPlacePodVerticalScalingExclusiveMemory InTreePluginPortworxUnregister
  KubeletCrashLoopBackOffMax KubeletEnsureSecretPulledImages KubeletInUserNamespace KubeletPodResourcesDynamicResources
  KubeletPodResourcesGet KubeletPSI KubeletSeparateDiskGC ListFromCacheSnapshot
  LocalStorageCapacityIsolationFSQuotaMonitoring LoggingAlphaOptions LoggingBetaOptions MemoryQoS NodeLogQuery NodeSwap
  PodAndContainerStatsFromCRI PodReadyToStartContainersCondition QOSReserved ReduceDefaultCrashLoopBackOffDecay
  ReloadKubeletServerCertificateFile RotateKubeletServerCertificate RuntimeClassInImageCriApi SchedulerAsyncAPICalls
  SchedulerAsyncPreemption SchedulerPopFromBackoffQ SchedulerQueueingHints StatefulSetSemanticRevisionComparison
  StorageCapacityScoring SystemdWatchdog TopologyManagerPolicyAlphaOptions TopologyManagerPolicyBetaOptions
  WatchCacheInitializationPostStartHook WatchListClient WindowsCPUAndMemoryAffinity WindowsGracefulNodeShutdown
`);

/** Throws a StartError unless keelson can behave as `wanted` says. */
export function checkGates({ name, release }: Catalog, wanted: ReadonlyMap<string, boolean>): void {
  for (const [gate, isOpen] of wanted) {
    if (!Object.hasOwn(release.features, gate))
      throw new StartError(
        `--feature-gates: unrecognized feature gate ${quote(gate)} in Kubernetes ${release.version}`,
      );
    // AllBeta=false is not the default that it seems: it closes the beta gates that are open.
    const isDefault = release.features[gate] === isOpen && gate !== 'AllBeta';
    if (isDefault) continue;
    const row = rowOf(gate);
    if (isAtLeast(name, row?.locked))
      throw new StartError(
        `--feature-gates: cannot set feature gate ${gate} to ${isOpen}, feature is locked to ${!isOpen}`,
      );
    if (!row?.switchable && !INERT_GATES.includes(gate))
      throw new StartError(`--feature-gates: keelson does not have the behaviour of ${gate}=${isOpen}`);
  }
}
