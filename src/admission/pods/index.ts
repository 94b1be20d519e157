import type { Plugin } from '../plugin.ts';

export const POD_PLUGINS: readonly Plugin[] = [];
