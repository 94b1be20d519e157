// Every behaviour that differs between releases. Code asks `features.has(name)`, and never compares versions.

/** Such as `1.31`. keelson need not serve it. */
export type Minor = `1.${number}`;

export interface FeatureRow {
  /** The first release that has it by default. Every later one has it too, also once its gate is gone. */
  readonly on?: Minor;
  /** Later releases that took it back. */
  readonly offIn?: readonly Minor[];
  /** From this release on, its gate cannot be closed. */
  readonly locked?: Minor;
  /** keelson has both of its states, so `--feature-gates` may choose. */
  readonly switchable?: true;
}

/** `1.28` is the oldest release here, and stands for any earlier one. */
export const FEATURES = {
  // Kubernetes' feature gates.
  APIServerIdentity: { on: '1.28', switchable: true },
  AggregatedDiscoveryRemoveBetaType: { on: '1.33' },
  AllowParsingUserUIDFromCertAuth: { on: '1.33' },
  AppArmorFields: { on: '1.30', locked: '1.31' },
  AuthorizeNodeWithSelectors: { on: '1.32', locked: '1.34' },
  AuthorizeWithSelectors: { on: '1.32', locked: '1.34' },
  CRDValidationRatcheting: { on: '1.30', locked: '1.33' },
  ClusterTrustBundle: {},
  ClusterTrustBundleProjection: {},
  ContainerRestartRules: {},
  ContainerStopSignals: {},
  CoordinatedLeaderElection: {},
  CrossNamespaceVolumeDataSource: { switchable: true },
  CustomResourceFieldSelectors: { on: '1.31', locked: '1.32' },
  DRAConsumableCapacity: {},
  DRADeviceBindingConditions: {},
  DRADeviceTaints: {},
  DRAExtendedResource: {},
  DRAPartitionableDevices: {},
  DeploymentReplicaSetTerminatingReplicas: { switchable: true },
  DynamicResourceAllocation: { on: '1.34' },
  EnvFiles: {},
  HPAConfigurableTolerance: {},
  HPAScaleToZero: { switchable: true },
  HostnameOverride: {},
  ImageVolume: { switchable: true },
  InPlacePodVerticalScaling: { on: '1.33' },
  JobBackoffLimitPerIndex: { on: '1.29', locked: '1.33' },
  JobManagedBy: { on: '1.32' },
  JobPodReplacementPolicy: { on: '1.29', locked: '1.34' },
  JobSuccessPolicy: { on: '1.31', locked: '1.33' },
  KubeletServiceAccountTokenForCredentialProviders: { on: '1.34', switchable: true },
  LoadBalancerIPMode: { on: '1.30', locked: '1.32' },
  MatchLabelKeysInPodAffinity: { on: '1.31', locked: '1.33' },
  MatchLabelKeysInPodTopologySpread: { on: '1.28' },
  MatchLabelKeysInPodTopologySpreadSelectorMerge: { on: '1.34' },
  MaxUnavailableStatefulSet: {},
  MultiCIDRServiceAllocator: { on: '1.33', locked: '1.34' },
  MutableCSINodeAllocatableCount: {},
  MutatingAdmissionPolicy: {},
  NodeInclusionPolicyInPodTopologySpread: { on: '1.28', locked: '1.33' },
  OrderedNamespaceDeletion: { on: '1.33', locked: '1.34' },
  PersistentVolumeLastPhaseTransitionTime: { on: '1.29', locked: '1.31' },
  PodCertificateRequest: {},
  PodDeletionCost: { on: '1.28', switchable: true },
  PodHostIPs: { on: '1.29', locked: '1.30' },
  PodLevelResources: { on: '1.34' },
  PodLifecycleSleepAction: { on: '1.30', locked: '1.34' },
  PodLifecycleSleepActionAllowZero: { on: '1.33', locked: '1.34' },
  PodObservedGenerationTracking: { on: '1.34' },
  PodTopologyLabelsAdmission: {},
  PortForwardWebsockets: { on: '1.31' },
  PreferSameTrafficDistribution: { on: '1.34', switchable: true },
  ProcMountType: { on: '1.33' },
  RecoverVolumeExpansionFailure: { on: '1.32', locked: '1.34' },
  RecursiveReadOnlyMounts: { on: '1.31', locked: '1.33' },
  RelaxedDNSSearchValidation: { on: '1.33', locked: '1.34' },
  RelaxedEnvironmentVariableValidation: { on: '1.32', locked: '1.34' },
  RemoteRequestHeaderUID: { on: '1.33' },
  ResourceHealthStatus: {},
  SELinuxChangePolicy: { on: '1.33' },
  SELinuxMount: {},
  SELinuxMountReadWriteOncePod: { on: '1.28' },
  ServiceAccountNodeAudienceRestriction: { on: '1.33', switchable: true },
  ServiceAccountTokenJTI: { on: '1.30', locked: '1.32' },
  ServiceAccountTokenNodeBinding: { on: '1.31', locked: '1.33' },
  ServiceAccountTokenPodNodeInfo: { on: '1.30', locked: '1.32' },
  ServiceTrafficDistribution: { on: '1.31', locked: '1.33' },
  SidecarContainers: { on: '1.29', locked: '1.33' },
  SupplementalGroupsPolicy: { on: '1.33' },
  TokenRequestServiceAccountUIDValidation: { on: '1.34' },
  TranslateStreamCloseWebsocketRequests: { on: '1.30' },
  UnauthenticatedHTTP2DOSMitigation: { on: '1.29', switchable: true },
  UserNamespacesSupport: { on: '1.33' },
  ValidatingAdmissionPolicy: { on: '1.30', locked: '1.30' },
  VolumeAttributesClass: { on: '1.34' },
  WatchList: { on: '1.32', offIn: ['1.33'], switchable: true },
  ZeroLimitedNominalConcurrencyShares: { on: '1.30', locked: '1.30' },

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
  EmulatedVersionInfo: { on: '1.33' },
  EndpointsDeprecation: { on: '1.33' },
  EphemeralContainersTracked: { on: '1.33' },
  ExclusiveDecisionsUnplaced: { on: '1.34' },
  GatedStatusFieldsDropped: { on: '1.33' },
  GatedVolumeClassDropped: { on: '1.31' },
  HostSysctlValidation: { on: '1.29' },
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
  RepeatedAddressesUnreported: { on: '1.33' },
  SchedulingGatedTransitionTime: { on: '1.33' },
  ServiceFieldSelectors: { on: '1.31' },
  StatefulSetTemplateValidation: { on: '1.34' },
  StatusDetailsMarkedAsList: { on: '1.30' },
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
