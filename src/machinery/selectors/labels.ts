import type { LabelSelector } from '#catalog/types/meta.v1.ts';
import { getOwn } from '../json/value.ts';

export type Labels = Readonly<Record<string, string>>;

/** `a=b` is `In` with one value, and `a!=b` is `NotIn`. */
export interface LabelRequirement {
  readonly key: string;
  readonly operator: string;
  readonly values: ReadonlySet<string>;
}

export const isInt64 = (text: string): boolean =>
  /^[+-]?\d{1,19}$/.test(text) && BigInt(text) === BigInt.asIntN(64, BigInt(text));

function satisfies({ key, operator, values }: LabelRequirement, labels: Labels | null | undefined): boolean {
  const value = getOwn(labels, key);
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
  if (operator === 'In') return values.has(value);
  if (operator === 'NotIn') return !values.has(value);
  if (operator !== 'Gt' && operator !== 'Lt') return operator === 'Exists';
  const [bound = ''] = values;
  return isInt64(value) && (operator === 'Gt' ? BigInt(value) > BigInt(bound) : BigInt(value) < BigInt(bound));
}

export function satisfiesAll(requirements: readonly LabelRequirement[], labels: Labels | null | undefined): boolean {
  for (const requirement of requirements) if (!satisfies(requirement, labels)) return false;
  return true;
}

export function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): LabelRequirement[] {
  return [
    ...Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: new Set([value]) })),
    ...matchExpressions.map(({ key, operator, values }) => ({ key, operator, values: new Set(values) })),
  ];
}

/** An empty selector selects everything, and an absent one nothing. */
export const selects = (selector: LabelSelector | null | undefined, labels: Labels | null | undefined): boolean =>
  selector != null && satisfiesAll(requirementsOf(selector), labels);

/** A selector as the text that `labelSelector` takes. */
export function formatSelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const terms: [key: string, text: string][] = Object.entries(matchLabels).map(([key, value]) => [
    key,
    `${key}=${value}`,
  ]);
  for (const { key, operator, values = [] } of matchExpressions) {
    if (operator === 'Exists' || operator === 'DoesNotExist')
      terms.push([key, operator === 'Exists' ? key : `!${key}`]);
    else terms.push([key, `${key} ${operator.toLowerCase()} (${values.toSorted().join(',')})`]);
  }
  return terms
    .sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0))
    .map(([, text]) => text)
    .join(',');
}
