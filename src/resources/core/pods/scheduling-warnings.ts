import type { NodeSelectorTerm, PodSpec } from '#catalog/types/core.v1.ts';
import type { LabelSelector } from '#catalog/types/meta.v1.ts';
import { nodeLabelAdvice } from '../../../kind-helpers/node-labels.ts';
import { labelValue } from '../../../machinery/validation/formats.ts';
import type { Warn } from './volume-warnings.ts';

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';

function warnAboutNodeLabels(labels: Record<string, string> | undefined, path: string, warn: Warn): void {
  for (const key in labels) {
    const why = nodeLabelAdvice(key);
    if (why) warn(`${path}[${key}]: ${why}`);
  }
}

function warnAboutKey(key: string, path: string, warn: Warn): void {
  const why = nodeLabelAdvice(key);
  if (why) warn(`${path}: ${key} is ${why}`);
}

function warnAboutTerm({ matchExpressions }: NodeSelectorTerm, path: string, warn: Warn, ofValues: boolean): void {
  matchExpressions?.forEach(({ key, values = [] }, index) => {
    const at = `${path}.matchExpressions[${index}]`;
    warnAboutKey(key, `${at}.key`, warn);
    for (const [place, value] of ofValues ? values.entries() : []) {
      for (const problem of labelValue(value)) warn(`${at}.values[${place}]: ${value} is invalid, ${problem}`);
    }
  });
}

function warnAboutSelector({ labelSelector }: { labelSelector?: LabelSelector }, path: string, warn: Warn): void {
  if (!labelSelector) warn(`${path}.labelSelector: a null labelSelector results in matching no pod`);
}

export function warnAboutScheduling(
  { nodeSelector, affinity, topologySpreadConstraints }: PodSpec,
  path: string,
  warn: Warn,
): void {
  warnAboutNodeLabels(nodeSelector, `${path}.nodeSelector`, warn);
  for (const [index, spread] of topologySpreadConstraints?.entries() ?? []) {
    const at = `${path}.topologySpreadConstraints[${index}]`;
    warnAboutKey(spread.topologyKey, `${at}.topologyKey`, warn);
    warnAboutSelector(spread, at, warn);
  }
  if (!affinity) return;
  const atNodes = `${path}.affinity.nodeAffinity`;
  for (const [index, term] of affinity.nodeAffinity?.[REQUIRED]?.nodeSelectorTerms?.entries() ?? [])
    warnAboutTerm(term, `${atNodes}.${REQUIRED}.nodeSelectorTerms[${index}]`, warn, false);
  for (const [index, { preference }] of affinity.nodeAffinity?.[PREFERRED]?.entries() ?? [])
    warnAboutTerm(preference, `${atNodes}.${PREFERRED}[${index}].preference`, warn, true);
  for (const kind of ['podAffinity', 'podAntiAffinity'] as const) {
    const at = `${path}.affinity.${kind}`;
    for (const [index, term] of affinity[kind]?.[REQUIRED]?.entries() ?? [])
      warnAboutSelector(term, `${at}.${REQUIRED}[${index}]`, warn);
    for (const [index, { podAffinityTerm }] of affinity[kind]?.[PREFERRED]?.entries() ?? [])
      warnAboutSelector(podAffinityTerm, `${at}.${PREFERRED}[${index}].podAffinityTerm`, warn);
  }
}
