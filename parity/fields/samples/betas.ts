// Kinds that only have a beta version, and the beta versions of kinds that other files have samples of.
import { MICRO_TIME } from './parts.ts';
import { authority } from './pem.ts';

const betaKinds = [
  {
    apiVersion: 'certificates.k8s.io/v1beta1',
    kind: 'ClusterTrustBundle',
    samples: {
      minimal: { spec: { trustBundle: authority } },
      signed: {
        metadata: { name: 'fields.test:issuer:current' },
        spec: { signerName: 'fields.test/issuer', trustBundle: authority },
      },
    },
  },
  {
    apiVersion: 'coordination.k8s.io/v1beta1',
    kind: 'LeaseCandidate',
    // Both have lapsed, so no election writes to them.
    samples: {
      minimal: { spec: { leaseName: 'fields-led', binaryVersion: '1.2.3', strategy: 'fields.test/newest' } },
      rich: {
        spec: {
          leaseName: 'fields-led',
          binaryVersion: '1.34.3',
          emulationVersion: '1.33.0-rc.1',
          strategy: 'OldestEmulationVersion',
          pingTime: MICRO_TIME,
          renewTime: MICRO_TIME,
        },
      },
    },
  },
];

const VERSIONS = {
  DeviceClass: ['v1beta1', 'v1beta2'],
  ResourceClaim: ['v1beta1', 'v1beta2'],
  ResourceClaimTemplate: ['v1beta1', 'v1beta2'],
  ResourceSlice: ['v1beta1', 'v1beta2'],
  IPAddress: ['v1beta1'],
  SelfSubjectReview: ['v1beta1'],
  ServiceCIDR: ['v1beta1'],
  ValidatingAdmissionPolicy: ['v1beta1'],
  ValidatingAdmissionPolicyBinding: ['v1beta1'],
  VolumeAttributesClass: ['v1beta1'],
};

/** v1beta1 of resource.k8s.io has no `exactly`, and a device's fields are under `basic`. */
function asFirstBeta(kind, sample) {
  const { spec } = sample;
  if (kind === 'ResourceSlice' && spec.devices)
    spec.devices = spec.devices.map(({ name, ...basic }) => ({ name, basic }));
  const devices = (spec?.spec ?? spec)?.devices;
  if (devices?.requests) devices.requests = devices.requests.map(({ exactly, ...rest }) => ({ ...rest, ...exactly }));
  return sample;
}

/** The versions share their objects, so each needs names of its own. */
function inVersion({ apiVersion, kind, samples, ...rest }, version) {
  const converted = Object.entries(samples).map(([name, given]) => {
    const sample = structuredClone(given);
    if (kind === 'IPAddress') sample.metadata.name = sample.metadata.name.replace(/77$/, '78');
    return [`${version}-${name}`, version === 'v1beta1' ? asFirstBeta(kind, sample) : sample];
  });
  return { ...rest, apiVersion: apiVersion.replace(/v1$/, version), kind, samples: Object.fromEntries(converted) };
}

export const betasOf = (definitions) => [
  ...betaKinds,
  ...definitions.flatMap((each) => (VERSIONS[each.kind] ?? []).map((version) => inVersion(each, version))),
];
