/**
 * What a release has that an older one lacks, where no feature gate says so: it never had one, or the gate is gone.
 * Code asks `features` for these as it does for gates.
 */
export const CHANGES: Readonly<Record<string, readonly string[]>> = {
  '1.34': [
    // Gates that have been removed.
    'PersistentVolumeLastPhaseTransitionTime',
    'PodHostIPs',
    'ValidatingAdmissionPolicy',

    // These names are keelson's own.
    'AggregatedDiscoveryV2',
    'EmulatedVersionInfo',
    'EndpointsDeprecation',
  ],
};
