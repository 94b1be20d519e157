import type { NodeSelector, NodeSelectorRequirement, NodeSelectorTerm } from '#catalog/types/core.v1.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { dnsSubdomain, labelValue, qualifiedName } from '../../../../machinery/validation/formats.ts';
import { checkRequirement, type SelectorLeniency } from '../../../../machinery/validation/labels.ts';

function checkLabelRequirement(requirement: NodeSelectorRequirement, check: Check, allow: SelectorLeniency): void {
  const { key, operator, values } = requirement;
  if (operator !== 'Gt' && operator !== 'Lt') {
    checkRequirement(requirement, check, allow);
    return;
  }
  if (values?.length !== 1)
    check.at('values').required("must be specified single value when `operator` is 'Lt' or 'Gt'");
  check.at('key').matches(key, qualifiedName);
  if (!allow.anyValue) check.at('values').each(values, (value, at) => at.matches(value, labelValue));
}

function checkFieldRequirement({ key, operator, values }: NodeSelectorRequirement, check: Check): void {
  if (operator !== 'In' && operator !== 'NotIn')
    check.at('operator').invalid(operator, 'not a valid selector operator');
  else if (values?.length !== 1)
    check.at('values').required("must be only one value when `operator` is 'In' or 'NotIn' for node field selector");
  if (check.at('key').holds(key === 'metadata.name', key, 'not a valid field selector key'))
    check.at('values').each(values, (value, at) => at.matches(value, dnsSubdomain));
}

export function checkNodeSelectorTerm(term: NodeSelectorTerm, check: Check, allow: SelectorLeniency = {}): void {
  check.at('matchExpressions').each(term.matchExpressions, (each, at) => checkLabelRequirement(each, at, allow));
  check.at('matchFields').each(term.matchFields, checkFieldRequirement);
}

export function checkNodeSelector({ nodeSelectorTerms }: NodeSelector, check: Check, allow?: SelectorLeniency): void {
  const terms = check.at('nodeSelectorTerms');
  terms.present(nodeSelectorTerms, 'must have at least one node selector term');
  terms.each(nodeSelectorTerms, (term, at) => checkNodeSelectorTerm(term, at, allow));
}

/** An object that was stored with such a value may keep it: pass the answer as `anyValue`. */
export const hasInvalidNodeLabelValue = (selector: NodeSelector | undefined): boolean =>
  (selector?.nodeSelectorTerms ?? []).some(({ matchExpressions = [] }) =>
    matchExpressions.some(({ values = [] }) => values.some((value) => labelValue(value).length > 0)),
  );
