import type { AnonymousAccess } from '../../authn/authenticator.ts';
import { type FromClaims, groupsClaim, requiredClaim, textClaim, usernameClaim } from '../../authn/oidc/claims.ts';
import { Expressions } from '../../authn/oidc/expressions.ts';
import type { Provider } from '../../authn/oidc/id-tokens.ts';
import { ALGORITHMS, type Issuer } from '../../authn/oidc/issuer-keys.ts';
import { isIssuerUrl } from '../../discovery/issuer.ts';
import { dnsSubdomain } from '../../machinery/validation/formats.ts';
import type { Features } from '../../releases/features.ts';
import { certificatesIn } from '../credentials.ts';
import { configurationOf, type Fields, requireDistinct } from './fields.ts';

export interface AuthenticationConfig {
  readonly providers: readonly Provider[];
  /** Absent if the file does not say. */
  readonly anonymous?: AnonymousAccess;
}

/** `ownIssuers` are those of service account tokens, which no provider may have. */
export function parseAuthenticationConfig(
  text: string,
  ownIssuers: readonly string[],
  features?: Features,
): AuthenticationConfig {
  const root = configurationOf(text, 'AuthenticationConfiguration', 'jwt', 'anonymous');
  const entries = root.children('jwt', 64);
  const issuers = entries.map((entry) => entry.child('issuer'));
  requireDistinct(issuers, 'url');
  requireDistinct(issuers, 'discoveryURL');
  issuers.find((each) => ownIssuers.includes(each.text('url')))?.fail('url', 'must not be a --service-account-issuer');
  if (features && !features.has('StructuredAuthenticationConfigurationEgressSelector'))
    issuers
      .find((each) => each.text('egressSelectorType'))
      ?.fail('egressSelectorType', 'needs the feature gate StructuredAuthenticationConfigurationEgressSelector');
  const expressions = new Expressions(features);
  return {
    providers: entries.map((entry) => providerIn(entry, expressions)),
    anonymous: root.has('anonymous') ? anonymousIn(root.child('anonymous')) : undefined,
  };
}

function anonymousIn(fields: Fields): AnonymousAccess {
  const enabled = fields.only('enabled', 'conditions').boolean('enabled');
  const paths = fields.children('conditions').map((condition) => condition.only('path').text('path'));
  if (paths.length === 0) return enabled;
  return enabled ? new Set(paths) : fields.fail('conditions', 'need enabled to be true');
}

function providerIn(entry: Fields, expressions: Expressions): Provider {
  entry.only('issuer', 'claimValidationRules', 'claimMappings', 'userValidationRules');
  const mappings = entry.child('claimMappings').only('username', 'groups', 'uid', 'extra');
  const [claimRules, userRules] = [entry.children('claimValidationRules'), entry.children('userValidationRules')];
  const [username, extra] = [mappings.child('username'), mappings.children('extra')];
  requireDistinct(claimRules, 'claim');
  for (const rules of [claimRules, userRules]) requireDistinct(rules, 'expression');
  requireDistinct(extra, 'key');
  requireEmailVerified(username, [
    ...[username, ...claimRules].map((each) => each.text('expression')),
    ...extra.map((each) => each.text('valueExpression')),
  ]);
  const text = (source: string): FromClaims<string> => expressions.text(source);
  const texts = (source: string): FromClaims<string[]> => expressions.texts(source);
  return {
    issuer: issuerIn(entry.child('issuer')),
    audiences: audiencesIn(entry.child('issuer')),
    algorithms: ALGORITHMS,
    claimRules: claimRules.map((rule) => claimRuleIn(rule, expressions)),
    username: prefixedIn(username, usernameClaim, text) ?? username.fail('claim', 'or expression is required'),
    groupsClaim: mappings.child('groups').text('claim'),
    groups: prefixedIn(mappings.child('groups'), groupsClaim, texts),
    uid: mappingIn(mappings.child('uid').only('claim', 'expression'), textClaim, text),
    extra: extra.map((each) => [
      each.only('key', 'valueExpression').parsed('key', extraKey),
      each.parsed('valueExpression', texts),
    ]),
    userRules: userRules.map((rule) => {
      const message = rule.only('expression', 'message').text('message');
      return rule.parsed('expression', (source) => expressions.userRule(source, message));
    }),
  };
}

function issuerIn(fields: Fields): Issuer {
  fields.only('url', 'discoveryURL', 'certificateAuthority', 'audiences', 'audienceMatchPolicy', 'egressSelectorType');
  const network = fields.text('egressSelectorType')
    ? (fields.oneOf('egressSelectorType', ['controlplane', 'cluster']) as Issuer['network'])
    : undefined;
  const urlIn = (name: string): string =>
    isIssuerUrl(fields.required(name))
      ? fields.text(name)
      : fields.fail(name, 'must be an https URL with no user, query or fragment');
  const url = urlIn('url');
  const discoveryUrl = fields.text('discoveryURL') ? urlIn('discoveryURL') : undefined;
  if (discoveryUrl?.replace(/\/$/, '') === url.replace(/\/$/, '')) fields.fail('discoveryURL', 'must differ from url');
  const hasCa = fields.text('certificateAuthority') !== '';
  return {
    url,
    discoveryUrl,
    network,
    authorities: hasCa ? fields.parsed('certificateAuthority', certificatesIn) : undefined,
  };
}

function audiencesIn(issuer: Fields): string[] {
  const audiences = issuer.texts('audiences');
  if (audiences.length === 0 || audiences.includes('')) issuer.fail('audiences', 'are required, and none may be empty');
  if (new Set(audiences).size < audiences.length) issuer.fail('audiences', 'must all differ');
  if (audiences.length > 1 || issuer.text('audienceMatchPolicy')) issuer.oneOf('audienceMatchPolicy', ['MatchAny']);
  return audiences;
}

function mappingIn<T>(fields: Fields, byClaim: (name: string) => T, compile: (source: string) => T): T | undefined {
  const [claim, expression] = [fields.text('claim'), fields.text('expression')];
  if (claim && expression) fields.fail('expression', 'cannot be given with claim');
  if (claim) return byClaim(claim);
  return expression ? fields.parsed('expression', compile) : undefined;
}

function prefixedIn<T>(
  fields: Fields,
  byClaim: (name: string, prefix: string) => T,
  compile: (source: string) => T,
): T | undefined {
  fields.only('claim', 'prefix', 'expression');
  if (fields.text('claim') && !fields.has('prefix')) fields.fail('prefix', 'is required with claim, and may be empty');
  if (fields.text('expression') && fields.has('prefix')) fields.fail('prefix', 'cannot be given with expression');
  return mappingIn(fields, (name) => byClaim(name, fields.text('prefix')), compile);
}

function claimRuleIn(rule: Fields, expressions: Expressions): FromClaims<void> {
  rule.only('claim', 'requiredValue', 'expression', 'message');
  const [value, message] = [rule.text('requiredValue'), rule.text('message')];
  if (rule.text('claim') && message) rule.fail('message', 'cannot be given with claim');
  if (rule.text('expression') && value) rule.fail('requiredValue', 'cannot be given with expression');
  const made = mappingIn(
    rule,
    (name) => requiredClaim(name, value),
    (source) => expressions.claimRule(source, message),
  );
  return made ?? rule.fail('claim', 'or expression is required');
}

/** Many providers let a user claim any address. */
function requireEmailVerified(username: Fields, sources: readonly string[]): void {
  if (!/\bclaims\.\??email\b/.test(username.text('expression'))) return;
  if (!sources.some((source) => /\bclaims\.\??email_verified\b/.test(source)))
    username.fail('expression', 'uses claims.email, so it, a claim rule or an extra must use claims.email_verified');
}

function extraKey(key: string): string {
  const [, domain = ''] = /^([^/]+)\/[a-z0-9/\-._~%!$&'()*+,;=:]+$/.exec(key) ?? [];
  if (dnsSubdomain(domain).length > 0)
    throw new Error('must be a domain and a path in lower case, such as acme.io/foo');
  if (/(?:^|\.)(?:k8s|kubernetes)\.io$/.test(domain)) throw new Error('k8s.io and kubernetes.io are reserved');
  return key;
}
