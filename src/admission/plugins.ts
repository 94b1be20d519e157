import { namespaceLifecycle } from './namespace-lifecycle.ts';
import type { Plugin } from './plugin.ts';

/** Every plugin that keelson has, in the order in which kube-apiserver runs them. */
export const PLUGINS: readonly { plugin: Plugin; byDefault: boolean }[] = [
  { plugin: namespaceLifecycle, byDefault: true },
];
