// The volumes that live outside the node.
import type {
  AzureDiskVolumeSource,
  CSIVolumeSource,
  FCVolumeSource,
  FlexVolumeSource,
  FlockerVolumeSource,
  ISCSIVolumeSource,
  NFSVolumeSource,
  QuobyteVolumeSource,
  StorageOSVolumeSource,
} from '#catalog/types/core.v1.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../../../machinery/validation/formats.ts';
import { checkRequired } from './formats.ts';

const ISCSI_NAMES = new Map(
  Object.entries({
    iqn: /^iqn\.\d{4}-\d{2}\.[a-zA-Z0-9.-]+:[^,;*&$|\t\n\f\r ]+$/,
    eui: /^eui.[a-zA-Z0-9]{16}$/,
    naa: /^naa.[a-zA-Z0-9]{32}$/,
  }),
);
const HOST_AND_PORT = /^(?:\[[^[\]]*\]|[^:[\]]*):[^:[\]]*$/;
const HOST_LIST = 'must be a host:port pair or multiple pairs separated by commas';

export function checkPartition(partition: number | undefined, check: Check): void {
  if (partition) check.at('partition').between(partition, 1, 255);
}

function checkIscsiName(name: string, check: Check): void {
  const pattern = ISCSI_NAMES.get(name.slice(0, 3));
  if (pattern) check.holds(pattern.test(name), name, 'must be valid format');
  else check.invalid(name, 'must be valid format starting with iqn, eui, or naa');
}

export function checkIscsi(source: ISCSIVolumeSource, check: Check): void {
  check.at('targetPortal').present(source.targetPortal);
  if (check.at('iqn').present(source.iqn)) checkIscsiName(source.iqn, check.at('iqn'));
  check.at('lun').between(source.lun, 0, 255);
  if (source.chapAuthDiscovery || source.chapAuthSession) check.at('secretRef').present(source.secretRef);
  if (source.initiatorName !== undefined) checkIscsiName(source.initiatorName, check.at('initiatorname'));
}

export function checkFibreChannel({ targetWWNs, wwids, lun }: FCVolumeSource, check: Check): void {
  check.at('targetWWNs').present(targetWWNs ?? wwids, 'must specify either targetWWNs or wwids, but not both');
  if (!targetWWNs) return;
  check.at('targetWWNs').holds(!wwids, targetWWNs, 'targetWWNs and wwids can not be specified simultaneously');
  if (lun === undefined) check.at('lun').required('lun is required if targetWWNs is specified');
  check.at('lun').between(lun, 0, 255);
}

export function checkNfs({ server, path }: NFSVolumeSource, check: Check): void {
  check.at('server').present(server);
  check.at('path').present(path);
  check.at('path').holds(path.startsWith('/'), path, 'must be an absolute path');
}

export function checkQuobyte({ registry, tenant = '', volume }: QuobyteVolumeSource, check: Check): void {
  if (!registry) check.at('registry').required(HOST_LIST);
  else if (Buffer.byteLength(tenant) > 64)
    check.at('tenant').required('must be a UUID and may not exceed a length of 64 characters');
  else
    check.at('registry').holds(
      registry.split(',').every((host) => HOST_AND_PORT.test(host)),
      registry,
      HOST_LIST,
    );
  check.at('volume').present(volume);
}

export function checkFlocker({ datasetName = '', datasetUUID }: FlockerVolumeSource, check: Check): void {
  check.present(datasetName || datasetUUID, 'one of datasetName and datasetUUID is required');
  check.holds(
    !datasetName || !datasetUUID,
    'resource',
    'datasetName and datasetUUID can not be specified simultaneously',
  );
  check.at('datasetName').holds(!datasetName.includes('/'), datasetName, "must not contain '/'");
}

export function checkFlexVolume({ driver, options }: FlexVolumeSource, check: Check): void {
  check.at('driver').present(driver);
  for (const key in options) {
    const isReserved = /^(?:[^/]*\.)?(?:kubernetes|k8s)\.io(?:\/|$)/i.test(key);
    check.at('options').item(key).holds(!isReserved, key, 'kubernetes.io and k8s.io namespaces are reserved');
  }
}

export function checkAzureDisk({ diskName, diskURI, cachingMode, kind }: AzureDiskVolumeSource, check: Check): void {
  check.at('diskName').present(diskName);
  check.at('diskURI').present(diskURI);
  check.at('cachingMode').oneOf(cachingMode, ['None', 'ReadOnly', 'ReadWrite']);
  check.at('kind').oneOf(kind, ['Dedicated', 'Managed', 'Shared']);
  const [start, rest] =
    kind === 'Managed'
      ? ['/subscriptions/', '{sub-id}/resourcegroups/{group-name}/providers/microsoft.compute/disks/{disk-id}']
      : ['https://', '{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd'];
  if (!diskURI.startsWith(start)) check.at('diskURI').unsupported(diskURI, [start + rest]);
}

export function checkStorageOs({ volumeName, volumeNamespace, secretRef }: StorageOSVolumeSource, check: Check): void {
  checkRequired(volumeName, dnsLabel, check.at('volumeName'));
  if (volumeNamespace) check.at('volumeNamespace').matches(volumeNamespace, dnsLabel);
  if (secretRef) check.at('secretRef.name').present(secretRef.name);
}

export function checkCsi({ driver, nodePublishSecretRef: secret }: CSIVolumeSource, check: Check): void {
  check.at('driver').present(driver);
  check.at('driver').maxBytes(driver, 63);
  check.at('driver').matches(driver, (name) => dnsSubdomain(name.toLowerCase()));
  if (secret && check.at('nodePublishSecretRef.name').present(secret.name))
    check.at('name').matches(secret.name, dnsSubdomain);
}
