// Where a PersistentVolume's data is. Most sources follow the rules of their namesakes in a pod.
import type {
  CSIPersistentVolumeSource,
  PersistentVolumeSource,
  PersistentVolumeSpec,
} from '#catalog/types/core.v1.ts';
import type { Check } from '../../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../../machinery/validation/formats.ts';
import { checkRequired, requireFields, withoutBacksteps } from '../pods/validation/formats.ts';
import * as drivers from '../pods/validation/volume-drivers.ts';
import { HOST_PATH_TYPES } from '../pods/validation/volumes.ts';

type Sources = Required<PersistentVolumeSource>;
type SourceChecks = { [Name in keyof Sources]: (source: Sources[Name], check: Check, volumeName: string) => void };

const CSI_SECRETS = [
  'controllerPublishSecretRef',
  'controllerExpandSecretRef',
  'nodePublishSecretRef',
  'nodeExpandSecretRef',
] as const;

export function defaultVolumeSource({ hostPath, iscsi, rbd, azureDisk, scaleIO }: PersistentVolumeSource): void {
  if (hostPath) hostPath.type ??= '';
  if (iscsi) iscsi.iscsiInterface ??= 'default';
  if (rbd) {
    rbd.pool ??= 'rbd';
    rbd.user ??= 'admin';
    rbd.keyring ??= '/etc/ceph/keyring';
  }
  if (azureDisk) {
    azureDisk.cachingMode ??= 'ReadWrite';
    azureDisk.fsType ??= 'ext4';
    azureDisk.readOnly ??= false;
    azureDisk.kind ??= 'Shared';
  }
  if (scaleIO) {
    scaleIO.storageMode ??= 'ThinProvisioned';
    scaleIO.fsType ??= 'xfs';
  }
}

export function checkDriverName(name: string, check: Check): void {
  check.present(name);
  check.maxBytes(name, 63);
  check.matches(name, (text) => dnsSubdomain(text.toLowerCase()));
}

function checkCsi(source: CSIPersistentVolumeSource, check: Check): void {
  checkDriverName(source.driver, check.at('driver'));
  check.at('volumeHandle').present(source.volumeHandle);
  for (const field of CSI_SECRETS) {
    const secret = source[field];
    if (!secret) continue;
    checkRequired(secret.name, dnsSubdomain, check.at(`${field}.name`));
    checkRequired(secret.namespace, dnsLabel, check.at(`${field}.namespace`));
  }
}

/** Of several sources, the first in this order is the volume's, and the rest are refused. */
const SOURCE_CHECKS: SourceChecks = {
  hostPath({ path, type }, check) {
    if (!check.at('path').present(path)) return;
    check.at('path').matches(path, withoutBacksteps);
    check.at('type').oneOf(type, HOST_PATH_TYPES);
  },
  gcePersistentDisk({ pdName, partition }, check) {
    check.at('pdName').present(pdName);
    drivers.checkPartition(partition, check);
  },
  awsElasticBlockStore({ volumeID, partition }, check) {
    check.at('volumeID').present(volumeID);
    drivers.checkPartition(partition, check);
  },
  glusterfs(source, check) {
    requireFields('endpoints', 'path')(source, check);
    const at = check.at('endpointsNamespace');
    if (source.endpointsNamespace === '')
      at.invalid('', 'if the endpointnamespace is set, it must be a valid namespace name');
    else if (source.endpointsNamespace) at.matches(source.endpointsNamespace, dnsLabel);
  },
  flocker: drivers.checkFlocker,
  nfs: drivers.checkNfs,
  rbd: requireFields('monitors', 'image'),
  quobyte: drivers.checkQuobyte,
  cephfs: requireFields('monitors'),
  iscsi(source, check, volumeName) {
    drivers.checkIscsi(source, check);
    if (source.initiatorName !== undefined && Buffer.byteLength(`${volumeName}:${source.targetPortal}`) > 64) {
      const why =
        'Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters if iscsi.initiatorName is specified.';
      check.at('targetportal').invalid(source.targetPortal, why);
    }
    if (source.secretRef) check.at('secretRef.name').present(source.secretRef.name);
  },
  cinder({ volumeID, secretRef }, check) {
    check.at('volumeID').present(volumeID);
    if (secretRef) requireFields('name', 'namespace')(secretRef, check.at('secretRef'));
  },
  fc: drivers.checkFibreChannel,
  flexVolume: drivers.checkFlexVolume,
  azureFile(source, check) {
    requireFields('secretName', 'shareName')(source, check);
    if (source.secretNamespace === '') check.at('secretNamespace').required();
  },
  vsphereVolume: requireFields('volumePath'),
  photonPersistentDisk: requireFields('pdID'),
  portworxVolume: requireFields('volumeID'),
  azureDisk: drivers.checkAzureDisk,
  scaleIO: requireFields('gateway', 'system', 'volumeName'),
  local: ({ path }, check) => checkRequired(path, withoutBacksteps, check.at('path')),
  storageos(source, check) {
    drivers.checkStorageOs(source, check);
    if (source.secretRef) check.at('secretRef.namespace').present(source.secretRef.namespace);
  },
  csi: checkCsi,
};

const SOURCE_NAMES = Object.keys(SOURCE_CHECKS) as (keyof Sources)[];

export const sourceOf = (spec: PersistentVolumeSpec): PersistentVolumeSource =>
  Object.fromEntries(SOURCE_NAMES.map((name) => [name, spec[name]]));

function checkSource<Name extends keyof Sources>(
  name: Name,
  sources: Partial<Sources>,
  check: Check,
  volumeName: string,
): void {
  const source = sources[name];
  if (source)
    SOURCE_CHECKS[name](
      source as Sources[Name],
      check.at(name === 'gcePersistentDisk' ? 'persistentDisk' : name),
      volumeName,
    );
}

/** `check` stands at the spec. */
export function checkVolumeSource(spec: PersistentVolumeSpec, check: Check, volumeName: string): void {
  const [first, ...others] = SOURCE_NAMES.filter((name) => spec[name]);
  if (check.present(first, 'must specify a volume type')) checkSource(first, spec, check, volumeName);
  if (first === 'local') check.at('nodeAffinity').present(spec.nodeAffinity, 'Local volume requires node affinity');
  for (const name of others) {
    // kube-apiserver lets this one follow another.
    if (name === 'flexVolume') checkSource(name, spec, check, volumeName);
    else check.at(name === 'cephfs' ? 'cephFS' : name).forbidden('may not specify more than 1 volume type');
  }
}
