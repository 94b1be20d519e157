/**
 * What a release has that an older one lacks, where no feature gate says so: it never had one, or the gate is gone.
 * Code asks `features` for these as it does for gates.
 */
export const CHANGES: Readonly<Record<string, readonly string[]>> = {
  '1.34': [
    // Gates that have been removed.
    'AppArmorFields',
    'PersistentVolumeLastPhaseTransitionTime',
    'PodHostIPs',
    'ValidatingAdmissionPolicy',
    'ZeroLimitedNominalConcurrencyShares',

    // These names are keelson's own.
    'AggregatedDiscoveryV2',
    'AutoscalerTargetGroupValidation',
    'AutoscalerTargetsNamed',
    'CanonicalEndpointAddresses',
    'CelLibraries',
    'CertificateCredentialId',
    'CronJobScheduleZoneRefused',
    'CronJobTimezoneColumn',
    'EmulatedVersionInfo',
    'EndpointsDeprecation',
    'HostSysctlValidation',
    'JobManualSelectorDefault',
    'JobStatusColumn',
    'LoadBalancerStatusNeedsType',
    'MutableCSIDriverSpec',
    'MutableRevisionHistoryLimit',
    'NodeAffinityValueValidation',
    'PodGeneration',
    'PodStatusPreparation',
    'SchedulingGatedTransitionTime',
    'ServiceFieldSelectors',
    'StatefulSetTemplateValidation',
    'VolumeAttributesClassColumn',
  ],
};
