// What the classes of storage have in common.
import type { Check } from '../../machinery/validation/check.ts';
import { qualifiedName } from '../../machinery/validation/formats.ts';

export const STORAGE_VERSION = 'storage.k8s.io/v1';
const MAX_PARAMETERS = 512;

export function checkProvisioner(name: string, check: Check): void {
  if (check.present(name)) check.matches(name.toLowerCase(), qualifiedName);
}

export function checkTotalSize(map: Record<string, string> | undefined, check: Check): void {
  check.maxBytes(
    Object.entries(map ?? {})
      .flat()
      .join(''),
    256 << 10,
  );
}

export function checkParameters(parameters: Record<string, string> | undefined, check: Check): void {
  const keys = Object.keys(parameters ?? {});
  if (keys.length > MAX_PARAMETERS) {
    check.tooLong(MAX_PARAMETERS);
    return;
  }
  check.holds(!keys.includes(''), '', 'field can not be empty.');
  checkTotalSize(parameters, check);
}
