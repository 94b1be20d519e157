import type { ResourceDefinition } from '../../../registry/definition.ts';
import { runtimeClasses } from '../../node/runtime-classes.ts';
import { priorityClasses } from '../../scheduling/priority-classes.ts';
import { limitRanges } from '../limit-ranges.ts';
import { podTemplates } from '../pod-templates.ts';
import { bindings } from './binding.ts';
import { pods } from './pods.ts';

export const POD_RESOURCES: readonly ResourceDefinition[] = [
  bindings,
  limitRanges,
  pods,
  podTemplates,
  priorityClasses,
  runtimeClasses,
];
