// A field behind a closed gate is dropped, unless the old definition already used it.
import type { CustomResourceDefinition, ValidationRule } from '#catalog/types/apiextensions.v1.ts';
import type { Features } from '../../releases/features.ts';
import { asNode, type Declared } from '../schema/from-declared.ts';

function* nodesIn(node: Declared | undefined): Generator<Declared> {
  if (!node) return;
  yield node;
  for (const inner of [...Object.values(node.properties ?? {}), asNode(node.items), asNode(node.additionalProperties)])
    yield* nodesIn(inner);
}

const nodesOf = (definition: CustomResourceDefinition | undefined): Declared[] =>
  definition?.spec.versions?.flatMap(({ schema }) => [...nodesIn(schema?.openAPIV3Schema)]) ?? [];

const rulesOf = (definition: CustomResourceDefinition | undefined): ValidationRule[] =>
  nodesOf(definition).flatMap((node) => node['x-kubernetes-validations'] ?? []);

export function dropGatedFields(
  definition: CustomResourceDefinition,
  old: CustomResourceDefinition | undefined,
  features: Features,
): void {
  if (!features.has('CustomResourceFieldSelectors') && !old?.spec.versions?.some((each) => each.selectableFields))
    for (const version of definition.spec.versions ?? []) version.selectableFields = undefined;
  if (!features.has('CustomResourceValidationExpressions') && rulesOf(old).length === 0)
    for (const node of nodesOf(definition)) node['x-kubernetes-validations'] = undefined;
  if (!features.has('CRDValidationRatcheting') && !rulesOf(old).some((each) => each.optionalOldSelf !== undefined))
    for (const rule of rulesOf(definition)) rule.optionalOldSelf = undefined;
}
