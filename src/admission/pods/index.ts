import type { Plugin } from '../plugin.ts';
import { defaultTolerationSeconds } from './default-toleration-seconds.ts';
import { limitRanger } from './limit-ranger.ts';
import { priority } from './priority.ts';
import { runtimeClass } from './runtime-class.ts';
import { serviceAccount } from './service-account.ts';

export const POD_PLUGINS: readonly Plugin[] = [
  defaultTolerationSeconds,
  limitRanger,
  priority,
  runtimeClass,
  serviceAccount,
];
