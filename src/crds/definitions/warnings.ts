// What a valid definition is warned of. An update hears only of what it adds.
import type { CustomResourceDefinition } from '#catalog/types/apiextensions.v1.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import { Check } from '../../machinery/validation/check.ts';
import type { Features } from '../../releases/features.ts';
import { knownFormat } from '../schema/formats.ts';
import { asNode, type Declared } from '../schema/from-declared.ts';
import { alternativesOf } from './structural.ts';

const NODES_PER_STEP = 256;

function* nodesIn(node: Declared | undefined): Generator<Declared> {
  if (!node) return;
  yield node;
  yield* nodesIn(asNode(node.items));
  for (const [alternative] of alternativesOf(node, Check.root())) yield* nodesIn(alternative);
  for (const inner of [...Object.values(node.properties ?? {}), asNode(node.additionalProperties)])
    yield* nodesIn(inner);
}

function* warningsOf({ spec }: CustomResourceDefinition, features: Features): Steps<string[]> {
  const [formats, sets] = [new Set<string>(), new Set<string>()];
  let visited = 0;
  for (const { schema } of spec.versions ?? [])
    for (const node of nodesIn(schema?.openAPIV3Schema)) {
      if (++visited % NODES_PER_STEP === 0) yield;
      const isJudged = node.type === 'string' || features.has('CustomNumberFormats');
      if (isJudged && node.format && !knownFormat(node, features))
        formats.add(`unrecognized format ${quote(node.format)}`);
      const items = node['x-kubernetes-list-type'] === 'set' ? asNode(node.items)?.type : undefined;
      if (items === 'object' || items === 'array')
        sets.add(
          `x-kubernetes-list-type: set for items of type "${items}" is not supported by server-side apply or CEL validation rules`,
        );
    }
  return [...formats, ...(features.has('CustomSetWarnings') ? [...sets].sort() : [])];
}

export function* newWarnings(
  definition: CustomResourceDefinition,
  old: CustomResourceDefinition | undefined,
  features: Features,
): Steps<string[]> {
  if (!features.has('CustomFormatWarnings')) return [];
  const warnings = yield* warningsOf(definition, features);
  const known = new Set(old && warnings.length > 0 ? yield* warningsOf(old, features) : []);
  return warnings.filter((warning) => !known.has(warning));
}
