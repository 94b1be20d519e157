// What a review asks about.
import type {
  FieldSelectorAttributes,
  ResourceAttributes,
  SelfSubjectAccessReviewSpec,
} from '#catalog/types/authorization.v1.ts';
import type { FieldSelectorRequirement } from '#catalog/types/meta.v1.ts';
import { fieldRequirements, labelRequirements } from '../../authz/requirements.ts';
import { type Access, accessTo, type Requirement } from '../../contracts/authorizer.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { checkRequirement } from '../../machinery/validation/labels.ts';

function checkFieldRequirement({ key, operator, values }: FieldSelectorRequirement, check: Check): void {
  check.at('key').present(key, 'must be specified');
  if (operator === 'In' || operator === 'NotIn')
    check.at('values').present(values, "must be specified when `operator` is 'In' or 'NotIn'");
  else if (values && (operator === 'Exists' || operator === 'DoesNotExist'))
    check.at('values').forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
}

// An operator from a later release is no error: its term is left out of the question.
const SELECTORS = [
  {
    field: 'fieldSelector',
    checkTerm: checkFieldRequirement,
    parse: fieldRequirements,
    isUnderstood: ({ operator, values }: Requirement) => ['In', 'NotIn'].includes(operator) && values.length === 1,
  },
  {
    field: 'labelSelector',
    checkTerm: (term: FieldSelectorRequirement, check: Check) => checkRequirement(term, check, { anyOperator: true }),
    parse: labelRequirements,
    isUnderstood: ({ operator }: Requirement) => ['In', 'NotIn', 'Exists', 'DoesNotExist'].includes(operator),
  },
] as const;

export function checkSelectors(attributes: ResourceAttributes, parent: Check): void {
  for (const { field, checkTerm } of SELECTORS) {
    if (!attributes[field]) continue;
    const { rawSelector, requirements } = attributes[field];
    const check = parent.at(field);
    if (rawSelector && requirements)
      check.at('rawSelector').invalid(rawSelector, 'may not specified at the same time as requirements');
    if (!rawSelector && !requirements)
      check.at('requirements').required(`when ${check.path} is specified, requirements or rawSelector is required`);
    check.at('requirements').each(requirements, checkTerm);
  }
}

function readSelector(
  { rawSelector, requirements = [] }: FieldSelectorAttributes,
  { parse, isUnderstood }: (typeof SELECTORS)[number],
): { terms: Requirement[]; isWhole: boolean } {
  if (rawSelector) {
    const terms = parse(rawSelector);
    return { terms: terms ?? [], isWhole: terms !== undefined };
  }
  const terms = requirements.map(({ key, operator, values = [] }) => ({ key, operator, values })).filter(isUnderstood);
  return { terms, isWhole: terms.length === requirements.length };
}

/** `problems` says which selectors were not fully understood. */
export function accessIn({ resourceAttributes, nonResourceAttributes }: SelfSubjectAccessReviewSpec): {
  access: Access;
  problems: string[];
} {
  const problems: string[] = [];
  if (!resourceAttributes) {
    const { verb = '', path = '' } = nonResourceAttributes ?? {};
    return { access: accessTo({ isResource: false, verb, path }), problems };
  }
  const [fieldSelector, labelSelector] = SELECTORS.map((selector) => {
    const asked = resourceAttributes[selector.field];
    if (!asked) return undefined;
    const { terms, isWhole } = readSelector(asked, selector);
    const extent = terms.length > 0 ? 'partially ignored' : 'ignored';
    if (!isWhole) problems.push(`spec.resourceAttributes.${selector.field} ${extent} due to parse error`);
    return terms.length > 0 ? terms : undefined;
  });
  const { verb = '', group = '', version = '*', resource = '', subresource = '' } = resourceAttributes;
  const { namespace = '', name = '' } = resourceAttributes;
  const target = { group, version, resource, subresource, namespace, name };
  return { access: accessTo({ verb, ...target, fieldSelector, labelSelector }), problems };
}
