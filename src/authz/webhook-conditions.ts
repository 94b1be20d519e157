import {
  jsonValue,
  kubernetesEnvironments,
  listOf,
  mapOf,
  objectType,
  type Program,
  STRING,
  type Type,
} from '../cel/index.ts';
import { getOwn, type JsonObject } from '../machinery/json/value.ts';
import type { Features } from '../releases/features.ts';

function requestType(): Type {
  const object = (name: string, texts: readonly string[], others: Record<string, Type> = {}): Type =>
    objectType(`kubernetes.${name}`, (field) => (texts.includes(field) ? STRING : getOwn(others, field)));
  const requirement = object('SelectorRequirement', ['key', 'operator'], { values: listOf(STRING) });
  const selector = (name: string): Type => object(name, ['rawSelector'], { requirements: listOf(requirement) });
  return object('SubjectAccessReviewSpec', ['user', 'uid'], {
    groups: listOf(STRING),
    extra: mapOf(STRING, listOf(STRING)),
    nonResourceAttributes: object('NonResourceAttributes', ['path', 'verb']),
    resourceAttributes: object(
      'ResourceAttributes',
      ['namespace', 'verb', 'group', 'version', 'resource', 'subresource', 'name'],
      { fieldSelector: selector('FieldSelector'), labelSelector: selector('LabelSelector') },
    ),
  });
}

/** Compiles the match conditions of authorization webhooks. The function throws for one that is not valid. */
export function conditionCompiler(features?: Features): (source: string) => Program {
  const environment = kubernetesEnvironments(features).forStored;
  const variables = { request: requestType() };
  return (source) => {
    const program = environment.compile(source, variables);
    if (!program.ok) throw new Error(`${program.stage} failed: ${program.error}`);
    if (program.type.kind !== 'bool') throw new Error('must evaluate to bool');
    return program;
  };
}

/** A condition that is false decides, even if another fails. Otherwise a failure is thrown. */
export function matchesAll(conditions: readonly Program[], spec: JsonObject): boolean {
  const bindings = { request: jsonValue(spec) };
  let failure: string | undefined;
  for (const condition of conditions) {
    const outcome = condition.run(bindings);
    if (!outcome.ok) failure ??= outcome.error;
    else if (outcome.value === false) return false;
  }
  if (failure !== undefined) throw new Error(`a match condition failed: ${failure}`);
  return true;
}
