// Where a pod wants to run: near or far from nodes and other pods.
import type {
  Affinity,
  NodeAffinity,
  PodAffinity,
  PodAffinityTerm,
  TopologySpreadConstraint,
} from '#catalog/types/core.v1.ts';
import type { LabelSelector } from '#catalog/types/meta.v1.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { dnsLabel, qualifiedName } from '../../../../machinery/validation/formats.ts';
import { checkLabelSelector } from '../../../../machinery/validation/labels.ts';
import type { Features } from '../../../../releases/features.ts';
import { mergesSpreadKeys } from '../label-keys.ts';
import type { Leniency, PodContext } from './context.ts';
import { checkNodeSelector, checkNodeSelectorTerm } from './node-selector.ts';

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';
const NEEDS_SELECTOR = 'must not be specified when labelSelector is not set';
const ALSO_IN_SELECTOR = 'exists in both matchLabelKeys and labelSelector';
const POSITIVE = 'must be greater than zero';

const checkWeight = (weight: number, check: Check): boolean =>
  check.at('weight').holds(weight >= 1 && weight <= 100, weight, 'must be in the range 1-100');

export function checkAffinity(affinity: Affinity, check: Check, allow: Leniency): void {
  if (affinity.nodeAffinity) checkNodeAffinity(affinity.nodeAffinity, check.at('nodeAffinity'), allow);
  if (affinity.podAffinity) checkPodAffinity(affinity.podAffinity, check.at('podAffinity'), allow);
  if (affinity.podAntiAffinity) checkPodAffinity(affinity.podAntiAffinity, check.at('podAntiAffinity'), allow);
}

function checkNodeAffinity(affinity: NodeAffinity, check: Check, allow: Leniency): void {
  if (affinity[REQUIRED])
    checkNodeSelector(affinity[REQUIRED], check.at(REQUIRED), { anyValue: allow.nodeAffinityValues });
  check.at(PREFERRED).each(affinity[PREFERRED], ({ weight, preference }, at) => {
    checkWeight(weight, at);
    // A preference that nothing can meet does not keep the pod from running.
    checkNodeSelectorTerm(preference, at.at('preference'), { anyValue: true });
  });
}

function checkPodAffinity(affinity: PodAffinity, check: Check, allow: Leniency): void {
  check.at(REQUIRED).each(affinity[REQUIRED], (term, at) => checkTerm(term, at, allow));
  check.at(PREFERRED).each(affinity[PREFERRED], ({ weight, podAffinityTerm }, at) => {
    checkWeight(weight, at);
    checkTerm(podAffinityTerm, at.at('podAffinityTerm'), allow);
  });
}

function checkTerm(term: PodAffinityTerm, check: Check, allow: Leniency): void {
  const { labelSelector, matchLabelKeys, mismatchLabelKeys, topologyKey } = term;
  checkLabelSelector(labelSelector, check.at('labelSelector'), { anyValue: allow.affinityValues });
  checkLabelSelector(term.namespaceSelector, check.at('namespaceSelector'), { anyValue: allow.affinityValues });
  for (const namespace of term.namespaces ?? []) check.at('namespace').matches(namespace, dnsLabel);

  checkLabelKeys(matchLabelKeys, labelSelector, check.at('matchLabelKeys'));
  checkLabelKeys(mismatchLabelKeys, labelSelector, check.at('mismatchLabelKeys'));
  checkMergedOnce(matchLabelKeys, labelSelector, check);
  const mismatched = new Set(mismatchLabelKeys);
  check
    .at('matchLabelKeys')
    .each(matchLabelKeys, (key, at) =>
      at.holds(!mismatched.has(key), key, 'exists in both matchLabelKeys and mismatchLabelKeys'),
    );
  check.at('topologyKey').present(topologyKey, 'can not be empty');
  check.at('topologyKey').matches(topologyKey, qualifiedName);
}

function checkLabelKeys(keys: string[] | undefined, selector: LabelSelector | undefined, check: Check): void {
  if (keys && !selector) check.forbidden(NEEDS_SELECTOR);
  else check.each(keys, (key, at) => at.matches(key, qualifiedName));
}

/** A pod's selector has each key once from the merge, so only a second one is the user's. */
function checkMergedOnce(keys: string[] | undefined, selector: LabelSelector | undefined, check: Check): void {
  if (!keys || !selector) return;
  const places = new Map(keys.map((key, index) => [key, index]));
  const seen = new Set(Object.keys(selector.matchLabels ?? {}));
  for (const { key } of selector.matchExpressions ?? []) {
    const place = places.get(key);
    if (place !== undefined && seen.has(key)) check.item(place).invalid(key, ALSO_IN_SELECTOR);
    seen.add(key);
  }
}

export function checkSpreadLabelKeys(spread: TopologySpreadConstraint, check: Check, features: Features): void {
  const { matchLabelKeys: keys, labelSelector: selector } = spread;
  if (!keys) return;
  checkLabelKeys(keys, selector, check.at('matchLabelKeys'));
  if (mergesSpreadKeys(features)) {
    checkMergedOnce(keys, selector, check);
  } else {
    const { matchLabels = {}, matchExpressions = [] } = selector ?? {};
    const taken = new Set([...Object.keys(matchLabels), ...matchExpressions.map(({ key }) => key)]);
    check.at('matchLabelKeys').each(keys, (key, at) => at.holds(!taken.has(key), key, ALSO_IN_SELECTOR));
  }
}

export function checkSpreads(spreads: TopologySpreadConstraint[], check: Check, { allow, env }: PodContext): void {
  const kinds = spreads.map(({ topologyKey, whenUnsatisfiable }) => `{${topologyKey}, ${whenUnsatisfiable}}`);
  const lastOfKind = new Map(kinds.map((kind, index) => [kind, index]));
  check.each(spreads, (spread, at, index) => {
    const { maxSkew, minDomains, whenUnsatisfiable } = spread;
    at.at('maxSkew').holds(maxSkew > 0, maxSkew, POSITIVE);
    at.at('topologyKey').present(spread.topologyKey, 'can not be empty');
    at.at('whenUnsatisfiable').oneOf(whenUnsatisfiable, ['DoNotSchedule', 'ScheduleAnyway']);
    if (lastOfKind.get(kinds[index] ?? '') !== index) at.at('{topologyKey, whenUnsatisfiable}').duplicate(kinds[index]);
    if (minDomains !== undefined) {
      at.at('minDomains').holds(minDomains > 0, minDomains, POSITIVE);
      if (whenUnsatisfiable !== 'DoNotSchedule')
        at.at('minDomains').invalid(
          minDomains,
          `can only use minDomains if whenUnsatisfiable=DoNotSchedule, not ${whenUnsatisfiable}`,
        );
    }
    for (const policy of ['nodeAffinityPolicy', 'nodeTaintsPolicy'] as const) {
      if (spread[policy] !== undefined) at.at(policy).oneOf(spread[policy], ['Honor', 'Ignore']);
    }
    if (!allow.spreadLabelKeys) checkSpreadLabelKeys(spread, at, env.features);
    if (!allow.spreadSelectors) checkLabelSelector(spread.labelSelector, at.at('labelSelector'));
  });
}
