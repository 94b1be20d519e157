import type { Container, VolumeMount } from '#catalog/types/core.v1.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import type { PodContext } from './context.ts';
import { descendingPath, hasBackstep } from './formats.ts';

const UNIQUE = 'must be unique';

export function checkMounts(container: Container, check: Check, { volumes, env }: PodContext): void {
  const { volumeMounts, volumeDevices } = container;
  const devices = volumeDevices && new Map(volumeDevices.map(({ name, devicePath }) => [name, devicePath]));
  const devicePaths = devices && new Set(devices.values());
  const paths = new Set<string>();
  check.each(volumeMounts, (mount, at) => {
    const { name, mountPath, subPath, subPathExpr } = mount;
    const [atName, atPath] = [at.at('name'), at.at('mountPath')];
    atName.present(name);
    if (!volumes.has(name)) atName.notFound(name);
    atPath.present(mountPath);
    atPath.holds(!paths.has(mountPath), mountPath, UNIQUE);
    paths.add(mountPath);
    atName.holds(!devices?.has(name), name, 'must not already exist in volumeDevices');
    atPath.holds(!devicePaths?.has(mountPath), mountPath, 'must not already exist as a path in volumeDevices');

    if (volumes.get(name)?.image && !env.features.has('ImageVolumeSubPaths'))
      for (const field of ['subPath', 'subPathExpr'] as const)
        at.at(field).holds(!mount[field], mount[field], 'not allowed in image volume sources');
    if (subPath) check.at('subPath').matches(subPath, descendingPath);
    if (subPathExpr) {
      at.at('subPathExpr').holds(!subPath, subPathExpr, 'subPathExpr and subPath are mutually exclusive');
      check.at('subPathExpr').matches(subPathExpr, descendingPath);
    }
    if (mount.mountPropagation !== undefined) checkPropagation(mount, container, check.at('mountPropagation'));
    if (mount.recursiveReadOnly !== undefined) checkRecursiveReadOnly(mount, check.at('recursiveReadOnly'));
  });
}

function checkPropagation({ mountPropagation }: VolumeMount, { securityContext }: Container, check: Check): void {
  check.oneOf(mountPropagation, ['Bidirectional', 'HostToContainer', 'None']);
  if (mountPropagation === 'Bidirectional' && !securityContext?.privileged)
    check.forbidden('Bidirectional mount propagation is available only to privileged containers');
}

function checkRecursiveReadOnly(
  { recursiveReadOnly, readOnly, mountPropagation = 'None' }: VolumeMount,
  check: Check,
): void {
  if (!check.oneOf(recursiveReadOnly, ['Disabled', 'Enabled', 'IfPossible']) || recursiveReadOnly === 'Disabled')
    return;
  if (!readOnly) check.forbidden('may only be specified when readOnly is true');
  if (mountPropagation !== 'None')
    check.forbidden('may only be specified when mountPropagation is None or not specified');
}

export function checkDevices(
  { volumeMounts = [], volumeDevices }: Container,
  check: Check,
  { volumes }: PodContext,
): void {
  const mounts = new Map(volumeMounts.map(({ name, mountPath }) => [name, mountPath]));
  const [mountPaths, names, paths] = [new Set(mounts.values()), new Set<string>(), new Set<string>()];
  check.each(volumeDevices, ({ name, devicePath }, at) => {
    const [atName, atPath] = [at.at('name'), at.at('devicePath')];
    const volume = volumes.get(name);
    if (atName.present(name) && atName.holds(!names.has(name), name, UNIQUE)) names.add(name);
    if (!volume) atName.notFound(name);
    else if (!volume.persistentVolumeClaim && !volume.ephemeral)
      atName.invalid(name, 'can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode');
    atPath.present(devicePath);
    atPath.holds(!paths.has(devicePath), devicePath, UNIQUE);
    if (atPath.holds(!hasBackstep(devicePath), devicePath, "can not contain backsteps ('..')")) paths.add(devicePath);
    atName.holds(!mounts.has(name), name, 'must not already exist in volumeMounts');
    atPath.holds(!mountPaths.has(devicePath), devicePath, 'must not already exist as a path in volumeMounts');
  });
}
