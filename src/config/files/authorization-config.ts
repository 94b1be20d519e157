import { isAbsolute } from 'node:path';
import { type WebhookSettings, webhookAuthorizer } from '../../authz/webhook.ts';
import { conditionCompiler, matchesAll } from '../../authz/webhook-conditions.ts';
import type { Authorizer } from '../../contracts/authorizer.ts';
import { dnsSubdomain } from '../../machinery/validation/formats.ts';
import type { Outbound } from '../../net/outbound.ts';
import type { Logger } from '../../observability/log.ts';
import type { Features } from '../../releases/features.ts';
import { type Endpoint, ReviewClient } from '../../webhooks/review-client.ts';
import { configurationOf, type Fields, requireDistinct } from './fields.ts';
import { readKubeconfig } from './kubeconfig.ts';

const MAX_TIMEOUT_MS = 30_000;

export interface AuthorizerParts {
  /** Those that need no settings, by type. */
  readonly builtIn: ReadonlyMap<string, Authorizer>;
  readonly outbound: Outbound;
  readonly log: Logger;
  readonly features?: Features;
}

export function parseAuthorizationConfig(
  text: string,
  { builtIn, outbound, log, features }: AuthorizerParts,
): Authorizer[] {
  const root = configurationOf(text, 'AuthorizationConfiguration', 'authorizers');
  const entries = root.children('authorizers');
  if (entries.length === 0) root.fail('authorizers', 'at least one is required');
  requireDistinct(entries, 'name');
  requireDistinct(
    entries.filter((entry) => entry.text('type') !== 'Webhook'),
    'type',
  );
  return entries.map((entry) => {
    entry.only('type', 'name', 'webhook');
    if (dnsSubdomain(entry.required('name')).length > 0) entry.fail('name', 'must be a DNS subdomain');
    if (entry.text('type') === 'ABAC' && !builtIn.has('ABAC')) entry.fail('type', 'needs --authorization-policy-file');
    const known = builtIn.get(entry.oneOf('type', [...builtIn.keys(), 'Webhook']));
    const ownName = entry.text('type').toLowerCase();
    if (known && entry.text('name') !== ownName) entry.fail('name', `must be ${ownName}`);
    if (known) return entry.has('webhook') ? entry.fail('webhook', 'is only for the type Webhook') : known;

    const webhook = entry.child('webhook');
    const settings = settingsIn(webhook, features);
    const timeoutMs = webhook.duration('timeout');
    if (timeoutMs === 0 || timeoutMs > MAX_TIMEOUT_MS) webhook.fail('timeout', 'must be more than 0s and at most 30s');
    const reviews = new ReviewClient(outbound, endpointIn(webhook.child('connectionInfo')), Math.ceil(timeoutMs));
    return webhookAuthorizer(reviews, settings, log);
  });
}

function settingsIn(webhook: Fields, features: Features | undefined): WebhookSettings {
  webhook.only(
    ...['timeout', 'connectionInfo', 'subjectAccessReviewVersion', 'failurePolicy'],
    ...['authorizedTTL', 'unauthorizedTTL', 'cacheAuthorizedRequests', 'cacheUnauthorizedRequests'],
    ...['matchConditions', 'matchConditionSubjectAccessReviewVersion'],
  );
  const allowedMs = webhook.duration('authorizedTTL') || 300_000;
  const refusedMs = webhook.duration('unauthorizedTTL') || 30_000;
  return {
    version: webhook.oneOf('subjectAccessReviewVersion', ['v1', 'v1beta1']),
    allowedMs: webhook.boolean('cacheAuthorizedRequests', true) ? allowedMs : 0,
    refusedMs: webhook.boolean('cacheUnauthorizedRequests', true) ? refusedMs : 0,
    onFailure: webhook.oneOf('failurePolicy', ['NoOpinion', 'Deny']) === 'Deny' ? 'deny' : 'none',
    matches: matcherIn(webhook, features),
  };
}

function matcherIn(webhook: Fields, features: Features | undefined): WebhookSettings['matches'] {
  const conditions = webhook.children('matchConditions', 64);
  const version = 'matchConditionSubjectAccessReviewVersion';
  if (conditions.length > 0 || webhook.text(version)) webhook.oneOf(version, ['v1']);
  if (conditions.length === 0) return undefined;
  requireDistinct(conditions, 'expression');
  const compile = conditionCompiler(features);
  const programs = conditions.map((condition) => condition.only('expression').parsed('expression', compile));
  return (spec) => matchesAll(programs, spec);
}

function endpointIn(connection: Fields): Endpoint {
  connection.only('type', 'kubeConfigFile').oneOf('type', ['KubeConfigFile']);
  return connection.parsed('kubeConfigFile', (path) => {
    if (!isAbsolute(path)) throw new Error('must be an absolute path');
    return readKubeconfig({ path }, "the webhook's configuration");
  });
}
