import type { KubernetesEnvironments } from '../../cel/index.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { asNode, type Declared, rootSchemaOf } from '../schema/from-declared.ts';
import { Patterns } from '../schema/patterns.ts';
import { withBoundedNames } from './bounded-names.ts';
import { checkDefaults } from './default-values.ts';
import { checkKeywords, type Findings } from './keywords.ts';
import { checkRuleCosts } from './rule-costs.ts';
import { checkStructural } from './structural.ts';

/** With a status subresource, the status must be checkable apart from the rest, which these leave possible. */
const ALLOWED_BESIDE_STATUS = [
  ...[
    'Description',
    'Type',
    'Format',
    'Title',
    'Maximum',
    'ExclusiveMaximum',
    'Minimum',
    'ExclusiveMinimum',
    'MaxLength',
  ],
  ...['MinLength', 'Pattern', 'MaxItems', 'MinItems', 'UniqueItems', 'MultipleOf', 'Required', 'Items', 'Properties'],
  ...['ExternalDocs', 'Example', 'XPreserveUnknownFields', 'XValidations'],
];

export interface SchemaSetting {
  readonly catalog: Catalog;
  readonly cel: KubernetesEnvironments;
  readonly hasStatus: boolean;
  readonly isUnchanged: boolean;
  /** The expressions of the stored definition. */
  readonly storedExpressions: () => ReadonlySet<string>;
}

export function expressionsIn(node: Declared | undefined, into: Set<string>): Set<string> {
  for (const { rule, messageExpression = '' } of node?.['x-kubernetes-validations'] ?? [])
    into.add(rule).add(messageExpression);
  for (const inner of [
    asNode(node?.items),
    asNode(node?.additionalProperties),
    ...Object.values(node?.properties ?? {}),
  ])
    if (inner) expressionsIn(inner, into);
  return into;
}

function checkBesideStatus(root: Declared, catalog: Catalog, check: Check): void {
  const type = catalog.struct('apiextensions.v1.JSONSchemaProps');
  const allowed = new Set(ALLOWED_BESIDE_STATUS.map((name) => name.toLowerCase()));
  const culprit = type.fields.find(({ name, goName = name }) => {
    const isSet = root[name as keyof Declared] !== undefined;
    return isSet && (name === 'type' ? root.type !== 'object' : !allowed.has(goName.toLowerCase()));
  });
  const when = 'at the root of the schema if the status subresource is enabled';
  if (culprit?.name === 'type') check.at('type').invalid(root.type, `only "object" is allowed as the type ${when}`);
  else if (culprit)
    check.invalid(internalForm(type, root), `only [${ALLOWED_BESIDE_STATUS.join(' ')}] fields are allowed ${when}`);
}

/** `outer` stands at `openAPIV3Schema`. Each stage runs only if the one before found nothing. */
export function* checkSchema(
  root: Declared,
  outer: Check,
  { catalog, cel, hasStatus, isUnchanged, storedExpressions }: SchemaSetting,
): Steps {
  const [check, structure, keywords] = [outer.apart(), outer.apart(), outer.apart()];
  const [patterns, findings]: [Patterns, Findings] = [new Patterns(), {}];
  const { features } = catalog;
  if (hasStatus) checkBesideStatus(root, catalog, check);
  if (root.nullable) check.at('nullable').forbidden('nullable cannot be true at the root');
  yield* checkKeywords(root, keywords, findings);

  if (!findings.unreadable) yield* checkStructural(root, structure, patterns);
  const schema = findings.unreadable || structure.failed ? undefined : rootSchemaOf(root);
  if (schema)
    yield* checkDefaults(schema, structure, {
      objectMeta: catalog.struct('meta.v1.ObjectMeta'),
      patterns,
      features,
      environment: cel.forStored,
    });
  if (schema && !structure.failed) {
    const environmentFor = (source: string): KubernetesEnvironments['forNew'] =>
      storedExpressions().has(source) ? cel.forStored : cel.forNew;
    const costed = features.has('CelBoundedNames') ? rootSchemaOf(withBoundedNames(root)) : schema;
    yield* checkRuleCosts(costed, keywords, {
      environmentFor,
      isUnchanged,
      ruleSchema: catalog.type('apiextensions.v1.ValidationRule'),
    });
  }
  check.include(structure);
  check.include(keywords);
  if (findings.unreadable && !check.failed) check.invalid('', findings.unreadable);
  outer.include(check);
}
