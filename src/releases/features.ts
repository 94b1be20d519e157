// Every behaviour that differs between releases. Code asks `features.has(name)`, and never compares versions.

/** Such as `1.31`. keelson need not serve it. */
export type Minor = `1.${number}`;

export interface FeatureRow {
  /** The first release that has it by default. Every later one has it too, also once its gate is gone. */
  readonly on?: Minor;
  /** Later releases that took it back. */
  readonly offIn?: readonly Minor[];
  /** keelson has both of its states, so `--feature-gates` may choose. */
  readonly switchable?: true;
}

/** `1.28` is the oldest release here, and stands for any earlier one. */
export const FEATURES = {
  // Kubernetes' feature gates.
  APIResponseCompression: { on: '1.28', switchable: true },
  APIServerIdentity: { on: '1.28', switchable: true },
  AdmissionWebhookMatchConditions: { on: '1.28', switchable: true },
  AggregatedDiscoveryEndpoint: { on: '1.28', switchable: true },
  AggregatedDiscoveryRemoveBetaType: { on: '1.33', switchable: true },
  AllowInsecureKubeletCertificateSigningRequests: { switchable: true },
  AllowParsingUserUIDFromCertAuth: { on: '1.33', switchable: true },
  AllowServiceLBStatusOnNonLB: { switchable: true },
  AnonymousAuthConfigurableEndpoints: { on: '1.32', switchable: true },
  AnyVolumeDataSource: { on: '1.28', switchable: true },
  AppArmor: { on: '1.28', switchable: true },
  AppArmorFields: { on: '1.30', switchable: true },
  AuthorizeNodeWithSelectors: { on: '1.32', switchable: true },
  AuthorizeWithSelectors: { on: '1.32', switchable: true },
  CRDValidationRatcheting: { on: '1.30', switchable: true },
  ClearingNominatedNodeNameAfterBinding: { switchable: true },
  ClusterTrustBundle: { switchable: true },
  ClusterTrustBundleProjection: { switchable: true },
  ContainerRestartRules: { switchable: true },
  ContainerStopSignals: { switchable: true },
  CoordinatedLeaderElection: { switchable: true },
  CrossNamespaceVolumeDataSource: { switchable: true },
  CustomResourceFieldSelectors: { on: '1.31', switchable: true },
  DRAAdminAccess: { on: '1.34', switchable: true },
  DRAConsumableCapacity: { switchable: true },
  DRADeviceBindingConditions: { switchable: true },
  DRADeviceTaints: { switchable: true },
  DRAExtendedResource: { switchable: true },
  DRAPartitionableDevices: { switchable: true },
  DRAPrioritizedList: { on: '1.34', switchable: true },
  DRAResourceClaimDeviceStatus: { on: '1.33', switchable: true },
  DeclarativeValidation: { on: '1.33', switchable: true },
  DeclarativeValidationTakeover: { switchable: true },
  DefaultHostNetworkHostPortsInPodTemplates: { switchable: true },
  DeploymentReplicaSetTerminatingReplicas: { switchable: true },
  DynamicResourceAllocation: { on: '1.34', switchable: true },
  ElasticIndexedJob: { on: '1.28', switchable: true },
  EnvFiles: { switchable: true },
  GitRepoVolumeDriver: { switchable: true },
  HPAConfigurableTolerance: { switchable: true },
  HPAContainerMetrics: { on: '1.28', switchable: true },
  HPAScaleToZero: { switchable: true },
  HostnameOverride: { switchable: true },
  ImageVolume: { switchable: true },
  InPlacePodVerticalScaling: { on: '1.33', switchable: true },
  InPlacePodVerticalScalingAllocatedStatus: { switchable: true },
  JobBackoffLimitPerIndex: { on: '1.29', switchable: true },
  JobManagedBy: { on: '1.32', switchable: true },
  JobPodFailurePolicy: { on: '1.28', switchable: true },
  JobPodReplacementPolicy: { on: '1.29', switchable: true },
  JobSuccessPolicy: { on: '1.31', switchable: true },
  KubeletFineGrainedAuthz: { on: '1.33', switchable: true },
  KubeletServiceAccountTokenForCredentialProviders: { on: '1.34', switchable: true },
  LegacyServiceAccountTokenCleanUp: { on: '1.29', switchable: true },
  LoadBalancerIPMode: { on: '1.30', switchable: true },
  MatchLabelKeysInPodAffinity: { on: '1.31', switchable: true },
  MatchLabelKeysInPodTopologySpread: { on: '1.28', switchable: true },
  MatchLabelKeysInPodTopologySpreadSelectorMerge: { on: '1.34', switchable: true },
  MaxUnavailableStatefulSet: { switchable: true },
  MinDomainsInPodTopologySpread: { on: '1.28', switchable: true },
  MultiCIDRServiceAllocator: { on: '1.33', switchable: true },
  MutableCSINodeAllocatableCount: { switchable: true },
  MutatingAdmissionPolicy: { switchable: true },
  NodeInclusionPolicyInPodTopologySpread: { on: '1.28', switchable: true },
  OpenAPIEnums: { on: '1.28', switchable: true },
  OrderedNamespaceDeletion: { on: '1.33', switchable: true },
  PDBUnhealthyPodEvictionPolicy: { on: '1.28', switchable: true },
  PersistentVolumeLastPhaseTransitionTime: { on: '1.29', switchable: true },
  PodCertificateRequest: {},
  PodDeletionCost: { on: '1.28', switchable: true },
  PodDisruptionConditions: { on: '1.28', switchable: true },
  PodHostIPs: { on: '1.29', switchable: true },
  PodLevelResources: { on: '1.34', switchable: true },
  PodLifecycleSleepAction: { on: '1.30', switchable: true },
  PodLifecycleSleepActionAllowZero: { on: '1.33', switchable: true },
  PodObservedGenerationTracking: { on: '1.34', switchable: true },
  PodSchedulingReadiness: { on: '1.28', switchable: true },
  PodTopologyLabelsAdmission: { switchable: true },
  PortForwardWebsockets: { on: '1.31', switchable: true },
  PreferSameTrafficDistribution: { on: '1.34', switchable: true },
  ProcMountType: { on: '1.33', switchable: true },
  RecoverVolumeExpansionFailure: { on: '1.32', switchable: true },
  RecursiveReadOnlyMounts: { on: '1.31', switchable: true },
  RelaxedDNSSearchValidation: { on: '1.33', switchable: true },
  RelaxedEnvironmentVariableValidation: { on: '1.32', switchable: true },
  RelaxedServiceNameValidation: { switchable: true },
  RemoteRequestHeaderUID: { on: '1.33', switchable: true },
  ResourceHealthStatus: { switchable: true },
  RetryGenerateName: { on: '1.31', switchable: true },
  SELinuxChangePolicy: { on: '1.33', switchable: true },
  SELinuxMount: { switchable: true },
  SELinuxMountReadWriteOncePod: { on: '1.28', switchable: true },
  ServiceAccountNodeAudienceRestriction: { on: '1.33', switchable: true },
  ServiceAccountTokenJTI: { on: '1.30', switchable: true },
  ServiceAccountTokenNodeBinding: { on: '1.31', switchable: true },
  ServiceAccountTokenNodeBindingValidation: { on: '1.30', switchable: true },
  ServiceAccountTokenPodNodeInfo: { on: '1.30', switchable: true },
  ServiceTrafficDistribution: { on: '1.31', switchable: true },
  SidecarContainers: { on: '1.29', switchable: true },
  StatefulSetAutoDeletePVC: { on: '1.28', switchable: true },
  StatefulSetStartOrdinal: { on: '1.28', switchable: true },
  StorageVersionHash: { on: '1.28', switchable: true },
  StrictIPCIDRValidation: { switchable: true },
  StructuredAuthenticationConfiguration: { on: '1.30', switchable: true },
  StructuredAuthorizationConfiguration: { on: '1.30', switchable: true },
  SupplementalGroupsPolicy: { on: '1.33', switchable: true },
  TokenRequestServiceAccountUIDValidation: { on: '1.34', switchable: true },
  TopologyAwareHints: { on: '1.28', switchable: true },
  TranslateStreamCloseWebsocketRequests: { on: '1.30', switchable: true },
  UnauthenticatedHTTP2DOSMitigation: { on: '1.29', switchable: true },
  UserNamespacesPodSecurityStandards: { switchable: true },
  UserNamespacesSupport: { on: '1.33', switchable: true },
  ValidatingAdmissionPolicy: { on: '1.30', switchable: true },
  VolumeAttributesClass: { on: '1.34', switchable: true },
  WatchList: { on: '1.32', offIn: ['1.33'], switchable: true },
  ZeroLimitedNominalConcurrencyShares: { on: '1.30', switchable: true },

  // Changes that had no gate. The names are keelson's own, and a `Cel` row is the first release that takes new expressions with it.
  AggregatedDiscoveryV2: { on: '1.30' },
  AppArmorAnnotationsLeftAlone: { on: '1.34' },
  AutoscalerTargetGroupValidation: { on: '1.34' },
  AutoscalerTargetsNamed: { on: '1.30' },
  CanonicalEndpointAddresses: { on: '1.33' },
  CelFormats: { on: '1.32' },
  CelNetwork: { on: '1.31' },
  CelOptionals: { on: '1.29' },
  CelSemver: { on: '1.34' },
  CelSets: { on: '1.30' },
  CelTwoVariables: { on: '1.33' },
  CertificateCredentialId: { on: '1.32' },
  ContainerRestartPolicyDropped: { on: '1.34' },
  CronJobScheduleZoneRefused: { on: '1.29' },
  CronJobTimezoneColumn: { on: '1.30' },
  EmptiedHooksDropped: { on: '1.30' },
  EmulatedVersionInfo: { on: '1.33' },
  EndpointsDeprecation: { on: '1.33' },
  EphemeralContainersTracked: { on: '1.33' },
  ExclusiveDecisionsUnplaced: { on: '1.34' },
  GatedStatusFieldsDropped: { on: '1.33' },
  GatedVolumeClassDropped: { on: '1.31' },
  HostSysctlValidation: { on: '1.29' },
  ImageVolumeSubPaths: { on: '1.33' },
  ImmutablePodQosClass: { on: '1.32' },
  InitialEventsBlueprintRemoved: { on: '1.34' },
  JobManualSelectorDefault: { on: '1.29' },
  JobStatusColumn: { on: '1.30' },
  JobSuccessCriteriaOnAnyJob: { on: '1.31' },
  JobSuccessCriteriaValidation: { on: '1.30' },
  ListVersionBadRequest: { on: '1.33' },
  LoadBalancerStatusNeedsType: { on: '1.29' },
  MissingRoleNamedAsBinding: { on: '1.32' },
  MutableCSIDriverSpec: { on: '1.30' },
  MutableRevisionHistoryLimit: { on: '1.33' },
  NodeAffinityValueValidation: { on: '1.33' },
  PodGeneration: { on: '1.33' },
  PodRequestsMayBePartial: { on: '1.34' },
  RepeatedAddressesUnreported: { on: '1.33' },
  ResizeConditions: { on: '1.33' },
  ResizeSubresource: { on: '1.32' },
  SchedulingGatedTransitionTime: { on: '1.31' },
  ServiceFieldSelectors: { on: '1.31' },
  StatefulSetTemplateValidation: { on: '1.34' },
  StatusDetailsMarkedAsList: { on: '1.30' },
  TokenRequestUid: { on: '1.34' },
  TopologyLabelsOfNodes: { on: '1.34' },
  VolumeAttributesClassColumn: { on: '1.29' },
} as const satisfies Record<string, FeatureRow>;

export type Feature = keyof typeof FEATURES;
export type Features = ReadonlySet<Feature>;

export const rowOf = (name: string): FeatureRow | undefined =>
  Object.hasOwn(FEATURES, name) ? FEATURES[name as Feature] : undefined;

export const isAtLeast = (release: Minor, first: Minor | undefined): boolean =>
  first !== undefined && Number(release.slice(2)) >= Number(first.slice(2));

/**
 * What a release has. `defaults` are the gates in its catalog, and `chosen` those that its user has set.
 * Throws if the table and the catalog disagree, so that no gate changes its default unnoticed.
 */
export function featuresOf(
  release: Minor,
  defaults: Readonly<Record<string, boolean>>,
  chosen?: ReadonlyMap<string, boolean>,
): Features {
  const features = new Set<Feature>();
  for (const [name, { on, offIn }] of Object.entries(FEATURES) as [Feature, FeatureRow][]) {
    const isOn = isAtLeast(release, on) && !offIn?.includes(release);
    if (defaults[name] === !isOn)
      throw new Error(
        `${name} is ${isOn ? 'off' : 'on'} in the catalog of ${release}, but not in the table of features`,
      );
    if (chosen?.get(name) ?? isOn) features.add(name);
  }
  return features;
}
