import type { Plugin } from '../plugin.ts';
import { taintNodesByCondition } from './taint-nodes-by-condition.ts';

export const CLUSTER_PLUGINS: readonly Plugin[] = [taintNodesByCondition];
