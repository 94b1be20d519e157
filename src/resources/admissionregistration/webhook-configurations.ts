import type { MutatingWebhook, MutatingWebhookConfiguration } from '#catalog/types/admissionregistration.v1.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dns1035Label, dnsSubdomain } from '../../machinery/validation/formats.ts';
import { hasInvalidLabelValue } from '../../machinery/validation/labels.ts';
import { ageColumn, countColumn, nameColumn } from '../../registry/columns.ts';
import type { ResourceDefinition } from '../../registry/definition.ts';
import { betweenSteps, inTurns } from '../../turns/in-turns.ts';
import { checkClientConfig } from '../../webhooks/client-config.ts';
import {
  API_VERSION,
  checkRule,
  checkSelectors,
  defaultCriteria,
  defaultRules,
  FAILURE_POLICIES,
  MATCH_POLICIES,
} from './match-criteria.ts';
import { defineAdmissionResource } from './static-names.ts';

const SIDE_EFFECTS = ['None', 'NoneOnDryRun'];
const REVIEW_VERSIONS = ['v1', 'v1beta1'];

/** The rules that a configuration from the days of `v1beta1` already breaks, and so may go on breaking. */
type Leniency = Readonly<Record<'sideEffects' | 'reviewVersions' | 'names' | 'labelValues', boolean>>;

const knowsNoVersion = (versions: readonly string[] | null): boolean =>
  !REVIEW_VERSIONS.some((version) => versions?.includes(version));

const leniencyFor = (stored: readonly MutatingWebhook[] = []): Leniency => ({
  sideEffects: stored.some(({ sideEffects }) => !SIDE_EFFECTS.includes(sideEffects ?? '')),
  reviewVersions: stored.some(({ admissionReviewVersions: versions }) => versions?.length && knowsNoVersion(versions)),
  names: new Set(stored.map(({ name }) => name)).size < stored.length,
  labelValues: stored.some((hook) => [hook.namespaceSelector, hook.objectSelector].some(hasInvalidLabelValue)),
});

function checkName(name: string, check: Check): void {
  if (!check.present(name)) return;
  const problems = dnsSubdomain(name);
  if (check.holds(problems.length === 0, name, problems.join(',')))
    check.holds(name.split('.').length > 2, name, 'should be a domain with at least three segments separated by dots');
}

function checkWebhook(hook: MutatingWebhook, check: Check, lenient: Leniency): void {
  const effects = lenient.sideEffects ? [...SIDE_EFFECTS, 'Some', 'Unknown'] : SIDE_EFFECTS;
  const { sideEffects, timeoutSeconds = 0, reinvocationPolicy } = hook;
  checkName(hook.name, check.at('name'));
  check.at('rules').each(hook.rules, checkRule);
  check.at('failurePolicy').oneOf(hook.failurePolicy, FAILURE_POLICIES);
  check.at('matchPolicy').oneOf(hook.matchPolicy, MATCH_POLICIES);
  if (sideEffects == null) check.at('sideEffects').required(`must specify one of ${effects.join(', ')}`);
  else check.at('sideEffects').oneOf(sideEffects, effects);
  check
    .at('timeoutSeconds')
    .holds(
      timeoutSeconds >= 1 && timeoutSeconds <= 30,
      timeoutSeconds,
      'the timeout value must be between 1 and 30 seconds',
    );
  checkSelectors(hook, check, { anyValue: lenient.labelValues });
  if (reinvocationPolicy !== undefined) check.at('reinvocationPolicy').oneOf(reinvocationPolicy, ['IfNeeded', 'Never']);
  checkClientConfig(hook.clientConfig, check.at('clientConfig'));
}

function checkReviewVersions(versions: string[] | null, check: Check, lenient: Leniency): void {
  const known = REVIEW_VERSIONS.join(', ');
  if (!check.present(versions, `must specify one of ${known}`)) return;
  const seen = new Set<string>();
  check.each(versions, (version, at) => {
    if (at.holds(!seen.has(version), version, 'duplicate version')) at.matches(version, dns1035Label);
    seen.add(version);
  });
  check.holds(lenient.reviewVersions || !knowsNoVersion(versions), versions, `must include at least one of ${known}`);
}

/** The two kinds differ only in `reinvocationPolicy`. */
const webhookConfigurations = (type: 'mutating' | 'validating'): ResourceDefinition =>
  defineAdmissionResource<MutatingWebhookConfiguration>(API_VERSION, `${type}webhookconfigurations`, {
    requiresVersion: true,
    anyFinalizer: true,
    recheckMetadata: 'whole',
    generation: ({ webhooks }) => webhooks,
    defaults({ webhooks = [] }) {
      for (const hook of webhooks) {
        defaultCriteria(hook);
        defaultRules(hook.rules);
        hook.failurePolicy ??= 'Fail';
        hook.timeoutSeconds ??= 10;
        if (type === 'mutating') hook.reinvocationPolicy ??= 'Never';
        if (hook.clientConfig.service) hook.clientConfig.service.port ??= 443;
      }
    },
    prepare({ webhooks = [] }, old, { env }) {
      if (env.features.has('AdmissionWebhookMatchConditions') || old?.webhooks?.some((hook) => hook.matchConditions))
        return;
      for (const hook of webhooks) hook.matchConditions = undefined;
    },
    async validate({ webhooks }, check, old, { env, context }) {
      const stored = { matchConditions: old?.webhooks?.flatMap(({ matchConditions = [] }) => matchConditions) };
      const expressions = webhooks?.some(({ matchConditions }) => matchConditions)
        ? new (await import('./expressions.ts')).ExpressionChecker(env, stored)
        : undefined;
      const lenient = leniencyFor(old?.webhooks);
      const names = new Set<string>();
      for (const [index, hook] of (webhooks ?? []).entries()) {
        const at = check.at('webhooks').item(index);
        if (index > 0) await betweenSteps(context);
        checkWebhook(hook, at, lenient);
        if (expressions)
          await inTurns(context, expressions.matchConditions(hook.matchConditions, at.at('matchConditions')));
        checkReviewVersions(hook.admissionReviewVersions, at.at('admissionReviewVersions'), lenient);
        if (hook.name && !lenient.names) at.at('name').unique(hook.name, names);
      }
    },
    columns: [nameColumn, countColumn('Webhooks', ({ webhooks }) => webhooks?.length), ageColumn],
  });

export const mutatingWebhookConfigurations = webhookConfigurations('mutating');
export const validatingWebhookConfigurations = webhookConfigurations('validating');
