import type { LabelSelector, LabelSelectorRequirement } from '#catalog/types/meta.v1.ts';
import type { Check } from './check.ts';
import { labelValue, qualifiedName } from './formats.ts';

export const MAX_ANNOTATION_BYTES = 256 << 10;

export function checkLabels(labels: Record<string, string> | null | undefined, check: Check): void {
  for (const key in labels) {
    if (check.isFull) return;
    check.matches(key, qualifiedName);
    check.matches(labels[key], labelValue);
  }
}

export function checkAnnotations(annotations: Record<string, string> | undefined, check: Check): void {
  let bytes = 0;
  for (const key in annotations) {
    if (check.isFull) return;
    check.matches(key, (text) => qualifiedName(text.toLowerCase()));
    bytes += Buffer.byteLength(key) + Buffer.byteLength(annotations[key] ?? '');
  }
  if (bytes > MAX_ANNOTATION_BYTES) check.tooLong(MAX_ANNOTATION_BYTES);
}

export interface SelectorLeniency {
  /** Objects stored before values were checked may keep theirs. */
  anyValue?: boolean;
  anyOperator?: boolean;
}

export function checkRequirement(
  { key, operator, values = [] }: LabelSelectorRequirement,
  check: Check,
  allow: SelectorLeniency = {},
): void {
  if (operator === 'In' || operator === 'NotIn') {
    check.at('values').present(values, "must be specified when `operator` is 'In' or 'NotIn'");
  } else if (operator === 'Exists' || operator === 'DoesNotExist') {
    if (values.length > 0)
      check.at('values').forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
  } else if (!allow.anyOperator) {
    check.at('operator').invalid(operator, 'not a valid selector operator');
  }
  check.at('key').matches(key, qualifiedName);
  if (!allow.anyValue) check.at('values').each(values, (value, at) => at.matches(value, labelValue));
}

export function checkLabelSelector(
  selector: LabelSelector | null | undefined,
  check: Check,
  allow?: SelectorLeniency,
): void {
  if (!selector) return;
  checkLabels(selector.matchLabels, check.at('matchLabels'));
  check.at('matchExpressions').each(selector.matchExpressions, (each, at) => checkRequirement(each, at, allow));
}

export const hasInvalidLabelValue = (selector: LabelSelector | null | undefined): boolean =>
  selector?.matchExpressions?.some(({ values }) => values?.some((value) => labelValue(value).length > 0)) ?? false;
