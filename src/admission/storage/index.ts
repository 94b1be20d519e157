import type { Plugin } from '../plugin.ts';

export const STORAGE_PLUGINS: readonly Plugin[] = [];
