import type { EphemeralVolumeSource, Volume, VolumeSource } from '#catalog/types/core.v1.ts';
import { quote } from '../../../../machinery/errors/status-error.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../../../machinery/validation/formats.ts';
import { checkAnnotations, checkLabels } from '../../../../machinery/validation/labels.ts';
import { checkClaimSpec } from '../../volumes/claim-spec.ts';
import { PULL_POLICIES } from './containers.ts';
import type { PodContext } from './context.ts';
import { checkChoice, checkRequired, descendingPath, requireFields, withoutBacksteps } from './formats.ts';
import * as drivers from './volume-drivers.ts';
import { checkConfigMapVolume, checkDownwardVolume, checkProjectedVolume, checkSecretVolume } from './volume-files.ts';

type Kind = keyof VolumeSource;
type Rule<Source> = (source: Source, check: Check, pod: PodContext) => void;

export const HOST_PATH_TYPES: readonly string[] = [
  '',
  'BlockDevice',
  'CharDevice',
  'Directory',
  'DirectoryOrCreate',
  'File',
  'FileOrCreate',
  'Socket',
];

/** Of several sources, the first here counts and the others are refused. */
const SOURCES: { [K in Kind]-?: Rule<NonNullable<VolumeSource[K]>> } = {
  emptyDir({ sizeLimit }, check) {
    if (sizeLimit?.startsWith('-'))
      check.at('sizeLimit').forbidden('SizeLimit field must be a valid resource quantity');
  },
  hostPath({ path, type }, check) {
    checkRequired(path, withoutBacksteps, check.at('path'));
    if (path) check.at('type').oneOf(type, HOST_PATH_TYPES);
  },
  gitRepo({ repository, directory }, check) {
    check.at('repository').present(repository);
    check.at('directory').matches(directory, descendingPath);
  },
  gcePersistentDisk({ pdName, partition }, check) {
    check.at('pdName').present(pdName);
    drivers.checkPartition(partition, check);
  },
  awsElasticBlockStore({ volumeID, partition }, check) {
    check.at('volumeID').present(volumeID);
    drivers.checkPartition(partition, check);
  },
  secret: checkSecretVolume,
  nfs: drivers.checkNfs,
  iscsi: drivers.checkIscsi,
  glusterfs: requireFields('endpoints', 'path'),
  flocker: drivers.checkFlocker,
  persistentVolumeClaim: requireFields('claimName'),
  rbd: requireFields('monitors', 'image'),
  cinder({ volumeID, secretRef }, check) {
    check.at('volumeID').present(volumeID);
    if (secretRef) check.at('secretRef.name').present(secretRef.name);
  },
  cephfs: requireFields('monitors'),
  quobyte: drivers.checkQuobyte,
  downwardAPI: checkDownwardVolume,
  fc: drivers.checkFibreChannel,
  flexVolume: drivers.checkFlexVolume,
  configMap: checkConfigMapVolume,
  azureFile: requireFields('secretName', 'shareName'),
  vsphereVolume: requireFields('volumePath'),
  photonPersistentDisk: requireFields('pdID'),
  portworxVolume: requireFields('volumeID'),
  azureDisk: drivers.checkAzureDisk,
  storageos: drivers.checkStorageOs,
  projected: checkProjectedVolume,
  scaleIO: requireFields('gateway', 'system', 'volumeName'),
  csi: drivers.checkCsi,
  ephemeral: checkEphemeralVolume,
  image({ reference, pullPolicy }, check, { podName, allow }) {
    if (podName !== undefined || !allow.emptyImageReference) check.at('reference').present(reference);
    checkChoice(pullPolicy, PULL_POLICIES, check.at('pullPolicy'));
  },
};

const KINDS = Object.keys(SOURCES) as Kind[];

/** Clients see these spellings in the cause that refuses a second source. */
const SPELLED_AS_EXTRA: Partial<Record<Kind, string>> = { cephfs: 'cephFS', downwardAPI: 'downwarAPI' };

function checkEphemeralVolume(
  { volumeClaimTemplate: template }: EphemeralVolumeSource,
  check: Check,
  pod: PodContext,
): void {
  const at = check.at('volumeClaimTemplate');
  if (!at.present(template)) return;
  const { annotations, labels, ...others } = template.metadata;
  checkAnnotations(annotations, at.at('metadata.annotations'));
  checkLabels(labels, at.at('metadata.labels'));
  for (const [field, value] of Object.entries(others)) {
    if (value != null)
      at.at('metadata')
        .at(field === 'uid' ? 'uID' : field)
        .forbidden('cannot be set');
  }
  checkClaimSpec(template.spec, at.at('spec'), pod.env.features);
}

function checkSource(volume: Volume, check: Check, pod: PodContext): void {
  const { name, iscsi } = volume;
  const given = Object.keys(volume).filter((key) => key !== 'name' && volume[key as Kind]) as Kind[];
  const [kind, ...extra] = given.length > 1 ? KINDS.filter((each) => volume[each]) : given;
  if (!check.present(kind, 'must specify a volume type')) return;
  (SOURCES[kind] as Rule<unknown>)(volume[kind], check.at(kind === 'gcePersistentDisk' ? 'persistentDisk' : kind), pod);
  for (const each of extra)
    check.at(SPELLED_AS_EXTRA[each] ?? each).forbidden('may not specify more than 1 volume type');

  if (iscsi?.initiatorName !== undefined && Buffer.byteLength(`${name}:${iscsi.targetPortal}`) > 64) {
    const why =
      'Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters if iscsi.initiatorName is specified.';
    check.at('name').invalid(name, why);
  }
  if (kind === 'ephemeral' && pod.podName && name) {
    const claim = `${pod.podName}-${name}`;
    for (const problem of dnsSubdomain(claim)) check.at('name').invalid(name, `PVC name ${quote(claim)}: ${problem}`);
  }
}

/** Adds those that are valid to `pod.volumes`. */
export function checkVolumes(volumes: Volume[], check: Check, pod: PodContext): void {
  const ephemeral = new Set<string>();
  for (const volume of volumes) if (volume.ephemeral) ephemeral.add(volume.name);
  const prefix = `${pod.podName}-`;

  check.each(volumes, (volume, at) => {
    const causesBefore = check.causes.length;
    checkSource(volume, at, pod);
    checkRequired(volume.name, dnsLabel, at.at('name'));
    if (pod.volumes.has(volume.name)) at.at('name').duplicate(volume.name);
    if (check.causes.length === causesBefore) pod.volumes.set(volume.name, volume);

    const claim = volume.persistentVolumeClaim?.claimName;
    if (pod.podName && claim?.startsWith(prefix) && ephemeral.has(claim.slice(prefix.length)))
      at.at('persistentVolumeClaim.claimName').invalid(
        claim,
        'must not reference a PVC that gets created for an ephemeral volume',
      );
  });
}
