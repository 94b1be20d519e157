// The validation of a CustomResourceDefinition. It is loaded on demand, and gives way to other requests as it goes.

import type {
  CustomResourceConversion,
  CustomResourceDefinition,
  CustomResourceDefinitionSpec,
  CustomResourceDefinitionVersion,
} from '#catalog/types/apiextensions.v1.ts';
import type { KubernetesEnvironments } from '../../cel/index.ts';
import type { Context } from '../../contracts/context.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dns1035Label, dnsSubdomain } from '../../machinery/validation/formats.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { inTurns } from '../../turns/in-turns.ts';
import { caBundleProblem, checkClientConfig } from '../../webhooks/client-config.ts';
import { APPROVAL_ANNOTATION, approvalOf } from './approval.ts';
import { checkSchema, expressionsIn } from './check-schema.ts';
import { checkColumn, checkDeprecation, checkSelectableFields, checkSubresources } from './check-version.ts';
import { isEstablished } from './conditions.ts';
import { checkNames, joined } from './naming.ts';
import { newWarnings } from './warnings.ts';

type Definition = CustomResourceDefinition;
type Version = CustomResourceDefinitionVersion;

const REVIEW_VERSIONS = ['v1', 'v1beta1'];

/** Resolves to the warnings. */
export async function checkDefinition(
  definition: Definition,
  old: Definition | undefined,
  check: Check,
  catalog: Catalog,
  cel: KubernetesEnvironments,
  context: Context,
): Promise<string[]> {
  await inTurns(context, checkSpec(definition.spec, old, check.at('spec'), { catalog, cel }));
  checkNames(definition.status.acceptedNames, check.at('status.acceptedNames'));
  checkStoredVersions(definition, check.at('status.storedVersions'));
  checkApproval(definition, old, check.at('metadata.annotations').item(APPROVAL_ANNOTATION));
  if (definition.spec.preserveUnknownFields && !old?.spec.preserveUnknownFields) {
    check
      .at('spec.preserveUnknownFields')
      .invalid(
        true,
        'cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead',
      );
  }
  return inTurns(context, newWarnings(definition, old, catalog.features));
}

interface Tools {
  readonly catalog: Catalog;
  readonly cel: KubernetesEnvironments;
}

const SHARABLE = ['schema', 'subresources', 'additionalPrinterColumns', 'selectableFields'] as const;

function* checkSpec(
  spec: CustomResourceDefinitionSpec,
  old: Definition | undefined,
  check: Check,
  tools: Tools,
): Steps {
  const { group, scope, names, conversion } = spec;
  if (check.at('group').present(group) && check.at('group').matches(group, joined(dnsSubdomain))) {
    check.at('group').holds(group.includes('.'), group, 'should be a domain with at least one dot');
  }
  if (check.at('scope').present(scope)) check.at('scope').oneOf(scope, ['Cluster', 'Namespaced']);
  yield* checkVersions(spec, old, check, tools);
  for (const field of ['plural', 'singular', 'kind', 'listKind'] as const)
    check.at('names').at(field).present(names[field]);
  checkNames(names, check.at('names'));
  if (spec.preserveUnknownFields && conversion?.strategy !== 'None') {
    check.at('conversion.strategy').invalid(conversion?.strategy, 'must be None if spec.preserveUnknownFields is true');
  }
  if (conversion) checkConversion(conversion, old, check.at('conversion'));
  if (!old) return;
  if (isEstablished(old)) {
    check.at('scope').immutable(scope, old.spec.scope);
    check.at('names.kind').immutable(names.kind, old.spec.names.kind);
  }
  check.at('group').immutable(group, old.spec.group);
  check.at('names.plural').immutable(names.plural, old.spec.names.plural);
}

/** What all versions have alike is checked once, and is reported under `spec` as if it stood there. */
function* checkVersions(
  spec: CustomResourceDefinitionSpec,
  old: Definition | undefined,
  check: Check,
  { catalog, cel }: Tools,
): Steps {
  const versions = spec.versions ?? [];
  const [first] = versions;
  const shared = SHARABLE.filter((part) => versions.every((version) => deepEqual(version[part], first?.[part])));
  // Checking a schema also tidies its defaults.
  if (shared.includes('schema')) for (const version of versions) version.schema = first?.schema;
  const own = versions.map(
    (version): Version => ({ ...version, ...Object.fromEntries(shared.map((part) => [part, undefined])) }),
  );
  let stored: Set<string> | undefined;
  const storedExpressions = (): Set<string> =>
    (stored ??= (old?.spec.versions ?? []).reduce(
      (all, { schema }) => expressionsIn(schema?.openAPIV3Schema, all),
      new Set<string>(),
    ));

  function* checkParts(
    { name, schema, subresources, additionalPrinterColumns, selectableFields }: Version,
    hasStatus: boolean,
    at: Check,
    schemaField: string,
  ): Steps {
    const root = schema?.openAPIV3Schema;
    const before = old?.spec.versions?.find((each) => each.name === name);
    const isUnchanged = deepEqual(schema, before?.schema);
    if (root)
      yield* checkSchema(root, at.at(schemaField).at('openAPIV3Schema'), {
        catalog,
        cel,
        hasStatus,
        isUnchanged,
        storedExpressions,
      });
    checkSubresources(subresources, at.at('subresources'));
    at.at('additionalPrinterColumns').each(additionalPrinterColumns, checkColumn);
    const mayBeMany =
      catalog.features.has('SelectableFieldsRatcheting') && deepEqual(selectableFields, before?.selectableFields);
    if (selectableFields && root) checkSelectableFields(selectableFields, root, at.at('selectableFields'), mayBeMany);
    else if (selectableFields) {
      const when =
        schemaField === 'schema'
          ? '`version.schema.openAPIV3Schema` is not included'
          : 'validations.schema is included';
      at.at('selectableFields').invalid('', `may only be set when ${when}`);
    }
  }

  check
    .at('versions')
    .each(versions, ({ schema }, at) => at.at('schema.openAPIV3Schema').present(schema?.openAPIV3Schema));
  if (
    spec.preserveUnknownFields &&
    JSON.stringify(versions, (key, value) => (key === 'description' || typeof value === 'bigint' ? 0 : value)).includes(
      '"default":',
    )
  ) {
    check.at('preserveUnknownFields').invalid(true, 'must be false in order to use defaults in the schema');
  }
  for (const [index, version] of own.entries()) {
    const at = check.at('versions').item(index);
    at.at('name').matches(version.name, joined(dns1035Label));
    checkDeprecation(version, at.at('deprecationWarning'));
    yield* checkParts(version, versions[index]?.subresources?.status !== undefined, at, 'schema');
  }
  const refuse = (why: string): void =>
    check
      .at('versions')
      .invalid(internalForm(catalog.type('[]apiextensions.v1.CustomResourceDefinitionVersion'), first && own), why);
  if (new Set(versions.map(({ name }) => name)).size < versions.length) refuse('must contain unique version names');
  if (versions.filter(({ storage }) => storage).length !== 1)
    refuse('must have exactly one version marked as storage version');
  if (!first) return;
  if (first.name) check.at('version').matches(first.name, joined(dns1035Label));
  const common: Version = {
    name: first.name,
    served: true,
    storage: true,
    ...Object.fromEntries(shared.map((part) => [part, first[part]])),
  };
  yield* checkParts(
    common,
    versions.some(({ subresources }) => subresources?.status),
    check,
    'validation',
  );
}

function checkConversion(
  { strategy, webhook }: CustomResourceConversion,
  old: Definition | undefined,
  check: Check,
): void {
  const [config, reviewVersions] = [webhook?.clientConfig, webhook?.conversionReviewVersions ?? []];
  const [atConfig, atVersions] = [check.at('webhookClientConfig'), check.at('conversionReviewVersions')];
  if (check.at('strategy').present(strategy)) check.at('strategy').oneOf(strategy, ['None', 'Webhook']);
  if (strategy !== 'Webhook') {
    if (config) atConfig.forbidden('should not be set when strategy is not set to Webhook');
    if (reviewVersions.length > 0) atVersions.forbidden('should not be set when strategy is not set to Webhook');
    return;
  }
  if (atConfig.present(config, 'required when strategy is set to Webhook')) {
    checkClientConfig(config, atConfig);
    // A bundle is often filled in later, by a controller. Once it works, it must go on working.
    const mustWork =
      old && isEstablished(old) && !caBundleProblem(old.spec.conversion?.webhook?.clientConfig?.caBundle);
    const problem = mustWork && caBundleProblem(config.caBundle);
    if (problem) atConfig.at('caBundle').invalid(config.caBundle, problem);
  }
  if (!atVersions.present(reviewVersions)) return;
  const seen = new Set<string>();
  atVersions.each(
    reviewVersions,
    (version, at) =>
      at.holds(seen.size < seen.add(version).size, version, 'duplicate version') && at.matches(version, dns1035Label),
  );
  atVersions.holds(
    REVIEW_VERSIONS.some((version) => seen.has(version)),
    reviewVersions,
    `must include at least one of ${REVIEW_VERSIONS.join(', ')}`,
  );
}

function checkStoredVersions({ spec, status: { storedVersions } }: Definition, check: Check): void {
  if (!storedVersions?.length) {
    check.invalid(null, 'must have at least one stored version');
    return;
  }
  const unmatched = new Set(storedVersions);
  for (const { name, storage } of spec.versions ?? [])
    check.holds(unmatched.delete(name) || !storage, storedVersions, `must have the storage version ${name}`);
  check.each(storedVersions, (name, at) => {
    if (!unmatched.has(name)) return;
    at.invalid(
      name,
      `missing from spec.versions; ${name} was previously a storage version, and must remain in spec.versions until a storage migration ensures no data remains persisted in ${name} and removes ${name} from status.storedVersions`,
    );
  });
}

function checkApproval(definition: Definition, old: Definition | undefined, check: Check): void {
  const approval = approvalOf(definition);
  if (!approval || (old && approvalOf(old)?.reason === approval.reason)) return;
  if (approval.reason === 'MissingAnnotation') check.required(approval.message);
  if (approval.reason === 'InvalidAnnotation')
    check.invalid(definition.metadata.annotations?.[APPROVAL_ANNOTATION], approval.message ?? '');
}
