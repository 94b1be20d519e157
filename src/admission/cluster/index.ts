import type { Plugin } from '../plugin.ts';

export const CLUSTER_PLUGINS: readonly Plugin[] = [];
