import type { Plugin } from '../plugin.ts';

export const NETWORKING_PLUGINS: readonly Plugin[] = [];
