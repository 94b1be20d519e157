// Selectors as authorizers see them. One that cannot be read is `undefined`: the caller then asks for everything.
import type { Requirement } from '../contracts/authorizer.ts';
import { hasReason } from '../machinery/errors/status-error.ts';
import { type FieldRequirement, parseFieldSelector } from '../machinery/selectors/fields.ts';
import type { LabelRequirement } from '../machinery/selectors/labels.ts';
import { parseLabelSelector } from '../machinery/selectors/parse-labels.ts';

const reader =
  (parse: (text: string) => Requirement[]) =>
  (text: string | null): Requirement[] | undefined => {
    try {
      return text ? parse(text) : undefined;
    } catch (error) {
      if (hasReason(error, 'BadRequest')) return undefined;
      throw error;
    }
  };

export const asFieldRequirements = (fields: readonly FieldRequirement[]): Requirement[] =>
  fields.map(({ field, value, negated }) => ({ key: field, operator: negated ? 'NotIn' : 'In', values: [value] }));

export const asLabelRequirements = (labels: readonly LabelRequirement[]): Requirement[] =>
  labels.map(({ key, operator, values }) => ({ key, operator, values: [...values] }));

export const fieldRequirements = reader((text) => asFieldRequirements(parseFieldSelector(text)));
export const labelRequirements = reader((text) => asLabelRequirements(parseLabelSelector(text)));
