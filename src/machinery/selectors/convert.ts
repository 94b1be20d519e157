// Some kinds also refuse a LabelSelector that cannot be turned into a selector, in other words than its validation's.
import type { LabelSelector } from '#catalog/types/meta.v1.ts';
import { quote } from '../errors/status-error.ts';
import { sortedKeys, stringify } from '../json/stringify.ts';
import { Check, Verbatim } from '../validation/check.ts';
import { type Format, labelValue, qualifiedName } from '../validation/formats.ts';

/** Gives all of a format's problems as one. */
export const asOneProblem =
  (format: Format): Format =>
  (text) => {
    const problems = format(text);
    return problems.length > 0 ? [problems.join('; ')] : [];
  };

/** The first thing that keeps a selector from being used. */
export function selectorProblem({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string | undefined {
  const labels = sortedKeys(matchLabels).map((key) => ({ key, operator: 'In', values: [matchLabels[key] ?? ''] }));
  for (const { key, operator, values } of [...labels, ...matchExpressions]) {
    const takesValues = operator === 'In' || operator === 'NotIn';
    if (!takesValues && operator !== 'Exists' && operator !== 'DoesNotExist')
      return `${quote(operator)} is not a valid label selector operator`;
    const check = Check.root();
    check.at('key').matches(key, asOneProblem(qualifiedName));
    if (takesValues && !values)
      check.at('values').invalid(null, "for 'in', 'notin' operators, values set can't be empty");
    if (!takesValues && values)
      check.at('values').invalid(values, 'values set must be empty for exists and does not exist');
    check.at('values').each(values, (value, at) => at.item(key).matches(value, asOneProblem(labelValue)));
    if (check.failed) return check.summary();
  }
  return undefined;
}

/** A selector as messages show it, with its fields in their declared order. */
export function showSelector({ matchLabels, matchExpressions }: LabelSelector): Verbatim {
  const parts = [
    matchLabels && `"matchLabels":${stringify(matchLabels)}`,
    matchExpressions && `"matchExpressions":${stringify(matchExpressions)}`,
  ];
  return new Verbatim(`{${parts.filter(Boolean).join(',')}}`);
}
