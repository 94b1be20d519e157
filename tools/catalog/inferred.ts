// Releases whose catalog is made from their own sources and the server of the next release.
import type { ReleaseFacts } from '../../src/releases/format.ts';

/** What a release has otherwise than the server that is asked. docs/releases.md says where each fact is from. */
export interface Inference {
  readonly version: string;
  /** The release of the server to ask. */
  readonly from: string;
  /** Versions that this server must be told to serve. */
  readonly served: readonly string[];
  readonly unserved: readonly string[];
  /** Packages that keelson works in and the release does not declare, by `apiVersion`. They are the newest catalog's. */
  readonly borrowed: Readonly<Record<string, string>>;
  readonly openGates: readonly string[];
  readonly closedGates: readonly string[];
  readonly laterGates: readonly string[];
}

const words = (text: string): string[] => text.trim().split(/\s+/);

export const INFERRED: Readonly<Record<string, Inference>> = {
  '1.28': {
    version: '1.28.13',
    from: '1.29',
    served: ['flowcontrol.apiserver.k8s.io/v1beta2'],
    unserved: ['flowcontrol.apiserver.k8s.io/v1'],
    borrowed: { 'flowcontrol.apiserver.k8s.io/v1': 'flowcontrol.v1' },
    openGates: words(`
      CSIMigrationvSphere CronJobTimeZone DownwardAPIHugePages GRPCContainerProbe JobMutableNodeSchedulingDirectives
      JobTrackingWithFinalizers KMSv1 LegacyServiceAccountTokenNoAutoGeneration OpenAPIV3 ProbeTerminationGracePeriod
      RetroactiveDefaultStorageClass TopologyManager`),
    closedGates: words(`
      CloudDualStackNodeIPs DevicePluginCDIDevices DisableCloudProviders DisableKubeletCloudCredentialProviders
      JobBackoffLimitPerIndex JobPodReplacementPolicy KMSv2KDF LegacyServiceAccountTokenCleanUp MultiCIDRRangeAllocator
      PersistentVolumeLastPhaseTransitionTime PodHostIPs PodReadyToStartContainersCondition SidecarContainers
      SkipReadOnlyValidationGCE UnauthenticatedHTTP2DOSMitigation`),
    laterGates: words(`
      AllowServiceLBStatusOnNonLB ClusterTrustBundleProjection DisableNodeKubeProxyVersion ImageMaximumGCAge
      KubeletSeparateDiskGC LoadBalancerIPMode MatchLabelKeysInPodAffinity NFTablesProxyMode PodLifecycleSleepAction
      RuntimeClassInImageCriApi SeparateTaintEvictionController ServiceAccountTokenJTI ServiceAccountTokenNodeBinding
      ServiceAccountTokenNodeBindingValidation ServiceAccountTokenPodNodeInfo StructuredAuthenticationConfiguration
      StructuredAuthorizationConfiguration TranslateStreamCloseWebsocketRequests UserNamespacesPodSecurityStandards
      VolumeAttributesClass ZeroLimitedNominalConcurrencyShares`),
  },
};

export function inferRelease(asked: ReleaseFacts, inference: Inference): ReleaseFacts {
  const { version, from, served, unserved, borrowed, openGates, closedGates, laterGates } = inference;
  const apiVersions = asked.groupVersions.map(({ group, version }) => `${group}/${version}`);
  if (!asked.version.startsWith(`${from}.`) || !served.every((each) => apiVersions.includes(each)))
    throw new Error(`the server must be of release ${from}, and serve ${served.join(', ')}`);
  const gates = new Map(Object.entries(asked.features));
  for (const gate of openGates) gates.set(gate, true);
  for (const gate of closedGates) gates.set(gate, false);
  for (const gate of laterGates) gates.delete(gate);
  return {
    version,
    packages: { ...asked.packages, ...borrowed },
    groupVersions: asked.groupVersions.filter((_, index) => !unserved.includes(apiVersions[index] ?? '')),
    features: Object.fromEntries([...gates].sort(([a], [b]) => (a < b ? -1 : 1))),
  };
}
