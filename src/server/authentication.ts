import { type Authenticator, anyToken, authenticateWith, bearerToken } from '../authn/authenticator.ts';
import { bootstrapTokens } from '../authn/bootstrap-token.ts';
import { CertificateAuthority } from '../authn/certificate-authority.ts';
import { clientCertificate } from '../authn/client-certificate.ts';
import { frontProxy } from '../authn/front-proxy.ts';
import { ServiceAccountIssuer } from '../authn/service-account-issuer.ts';
import { ServiceAccountTokens } from '../authn/service-account-token.ts';
import type { TokenAuthenticator, TokenIssuer } from '../contracts/tokens.ts';
import type { User } from '../contracts/user.ts';
import type { Views } from '../contracts/views.ts';
import type { Exchange } from '../http/exchange.ts';
import type { Eventually } from '../machinery/object.ts';
import { readCertificates, readSigningKey, readVerifyingKeys } from './credentials.ts';
import type { Options } from './options.ts';

export interface Authentication {
  /** Throws a CredentialError. */
  authenticate(exchange: Exchange): Eventually<User>;
  readonly tokenAuthenticator: TokenAuthenticator;
  readonly tokenIssuer: TokenIssuer;
  /** What TLS checks client certificates against. */
  readonly clientAuthorities: string[];
}

export function buildAuthentication(options: Options['authentication'], views: Views): Authentication {
  const { issuers, signingKey, verifyingKeys, maxSeconds, extendsProjected } = options.serviceAccounts;
  const audiences = options.audiences ?? issuers;
  const tokenIssuer = new ServiceAccountIssuer({
    issuer: issuers[0] ?? '',
    key: readSigningKey(signingKey),
    audiences,
    maxSeconds,
    extendsProjected,
  });
  const tokenAuthenticator = anyToken([
    new ServiceAccountTokens({ issuers, keys: verifyingKeys.flatMap(readVerifyingKeys), audiences, views }),
    ...(options.bootstrapTokens ? [bootstrapTokens(views.of('v1', 'secrets'), audiences)] : []),
  ]);

  const authenticators: Authenticator[] = [];
  const clientAuthorities: string[] = [];
  const trust = (pem: string): CertificateAuthority => {
    clientAuthorities.push(pem);
    return new CertificateAuthority(pem);
  };
  if (options.frontProxy)
    authenticators.push(
      frontProxy(trust(readCertificates(options.frontProxy.ca, "the front proxy's CA")), options.frontProxy),
    );
  if (options.clientCa)
    authenticators.push(clientCertificate(trust(readCertificates(options.clientCa, 'the client CA'))));
  authenticators.push(bearerToken(tokenAuthenticator, audiences));
  return {
    authenticate: authenticateWith(authenticators, options.anonymous),
    tokenAuthenticator,
    tokenIssuer,
    clientAuthorities,
  };
}
