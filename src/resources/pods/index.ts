import type { ResourceDefinition } from '../../registry/definition.ts';
import { bindings } from './binding.ts';
import { limitRanges } from './limit-ranges.ts';
import { podTemplates } from './pod-templates.ts';
import { pods } from './pods.ts';
import { priorityClasses } from './priority-classes.ts';
import { runtimeClasses } from './runtime-classes.ts';

export const POD_RESOURCES: readonly ResourceDefinition[] = [
  bindings,
  limitRanges,
  pods,
  podTemplates,
  priorityClasses,
  runtimeClasses,
];
