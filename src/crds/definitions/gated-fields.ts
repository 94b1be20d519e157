// A field behind a closed gate is dropped, unless the old definition already used it.
import type { CustomResourceDefinition, ValidationRule } from '#catalog/types/apiextensions.v1.ts';
import type { Features } from '../../releases/features.ts';
import { asNode, type Declared } from '../schema/from-declared.ts';

function* rulesIn(node: Declared | undefined): Generator<ValidationRule> {
  if (!node) return;
  yield* node['x-kubernetes-validations'] ?? [];
  for (const inner of [...Object.values(node.properties ?? {}), asNode(node.items), asNode(node.additionalProperties)])
    yield* rulesIn(inner);
}

const rulesOf = (definition: CustomResourceDefinition | undefined): ValidationRule[] =>
  definition?.spec.versions?.flatMap(({ schema }) => [...rulesIn(schema?.openAPIV3Schema)]) ?? [];

export function dropGatedFields(
  definition: CustomResourceDefinition,
  old: CustomResourceDefinition | undefined,
  features: Features,
): void {
  if (!features.has('CustomResourceFieldSelectors') && !old?.spec.versions?.some((each) => each.selectableFields))
    for (const version of definition.spec.versions ?? []) version.selectableFields = undefined;
  if (!features.has('CRDValidationRatcheting') && !rulesOf(old).some((each) => each.optionalOldSelf !== undefined))
    for (const rule of rulesOf(definition)) rule.optionalOldSelf = undefined;
}
