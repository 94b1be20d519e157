import { groupsClaim, requiredClaim, usernameClaim } from '../../authn/oidc/claims.ts';
import type { Provider } from '../../authn/oidc/id-tokens.ts';
import { ALGORITHMS } from '../../authn/oidc/issuer-keys.ts';
import { isIssuerUrl } from '../../discovery/issuer.ts';
import { StartError } from '../../machinery/errors/start-error.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { readCertificates } from '../credentials.ts';
import type { OidcOptions } from '../options.ts';

export function providerFrom(options: OidcOptions, ownIssuers: readonly string[]): Provider {
  const { issuerUrl: url, algorithms, usernameClaim: claim, usernamePrefix } = options;
  if (!isIssuerUrl(url)) throw new StartError('--oidc-issuer-url must be an https URL with no user, query or fragment');
  if (ownIssuers.includes(url)) throw new StartError('--oidc-issuer-url must not be a --service-account-issuer');
  const unknown = algorithms.find((algorithm) => !ALGORITHMS.includes(algorithm));
  if (unknown !== undefined)
    throw new StartError(`--oidc-signing-algs: ${quote(unknown)} is not one of ${ALGORITHMS.join(', ')}`);
  const prefix = usernamePrefix || (claim === 'email' ? '' : `${url}#`);
  return {
    issuer: { url, authorities: options.ca && readCertificates(options.ca, "the OpenID provider's CA") },
    audiences: [options.clientId],
    algorithms,
    claimRules: options.requiredClaims.map(([name, value]) => requiredClaim(name, value)),
    username: usernameClaim(claim, prefix === '-' ? '' : prefix),
    groupsClaim: options.groupsClaim,
    groups: options.groupsClaim ? groupsClaim(options.groupsClaim, options.groupsPrefix ?? '') : undefined,
  };
}
