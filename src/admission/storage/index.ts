import type { Plugin } from '../plugin.ts';
import { persistentVolumeClaimResize } from './claim-resize.ts';
import { defaultStorageClass } from './default-storage-class.ts';
import { storageObjectInUseProtection } from './in-use-protection.ts';

export const STORAGE_PLUGINS: readonly Plugin[] = [
  defaultStorageClass,
  persistentVolumeClaimResize,
  storageObjectInUseProtection,
];
