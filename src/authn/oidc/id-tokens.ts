import { CredentialError } from '../../contracts/tokens.ts';
import type { User } from '../../contracts/user.ts';
import type { Outbound } from '../../http/outbound.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import type { JsonObject } from '../../machinery/json/value.ts';
import { ExpiringCache } from '../../webhooks/expiring-cache.ts';
import { type TokenReader, withAuthenticated } from '../authenticator.ts';
import { CREDENTIAL_ID } from '../client-certificate.ts';
import { readToken, type UnverifiedToken } from '../signing-keys.ts';
import type { FromClaims } from './claims.ts';
import { type Issuer, IssuerKeys } from './issuer-keys.ts';

const NOT_BEFORE_LEEWAY_MS = 60_000;
const REMEMBER_MS = 10_000;

/** An OpenID provider, and how its tokens become users. */
export interface Provider {
  readonly issuer: Issuer;
  /** A token must be for one of these. */
  readonly audiences: readonly string[];
  readonly algorithms: readonly string[];
  readonly claimRules: readonly FromClaims<void>[];
  readonly username: FromClaims<string>;
  readonly groups?: FromClaims<string[]>;
  readonly uid?: FromClaims<string>;
  readonly extra?: readonly (readonly [key: string, values: FromClaims<string[]>])[];
  readonly userRules?: readonly ((user: User) => void)[];
}

/** Returns when the token expires, in milliseconds since 1970. */
function requireValid({ aud, exp, nbf = 0 }: JsonObject, { audiences }: Provider): number {
  if (![aud].flat().some((each) => typeof each === 'string' && audiences.includes(each)))
    throw new Error('the token is for another audience');
  if (typeof exp !== 'number' || exp * 1000 < Date.now()) throw new Error('token is expired');
  if (typeof nbf !== 'number' || nbf * 1000 > Date.now() + NOT_BEFORE_LEEWAY_MS)
    throw new Error('token is not valid yet');
  return exp * 1000;
}

function userFrom(claims: JsonObject, provider: Provider): User {
  for (const rule of provider.claimRules) rule(claims);
  const name = provider.username(claims);
  if (!name) throw new Error('the username is empty');
  const extra = (provider.extra ?? [])
    .map(([key, values]): [string, string[]] => [key, values(claims)])
    .filter(([, values]) => values.length > 0);
  if (typeof claims.jti === 'string' && claims.jti) extra.push([CREDENTIAL_ID, [`JTI=${claims.jti}`]]);
  const user = {
    name,
    uid: provider.uid?.(claims),
    groups: provider.groups?.(claims) ?? [],
    extra: extra.length > 0 ? Object.fromEntries(extra) : undefined,
  };
  for (const rule of provider.userRules ?? []) rule(user);
  return { ...user, groups: withAuthenticated(user.groups) };
}

/** Accepts the ID tokens of these providers. */
export function idTokens(providers: readonly Provider[], outbound: Outbound): TokenReader {
  const byIssuer = new Map(
    providers.map((provider) => [provider.issuer.url, { provider, keys: new IssuerKeys(outbound, provider.issuer) }]),
  );
  const users = new ExpiringCache<User>();

  async function verify(token: string, read: UnverifiedToken, provider: Provider, keys: IssuerKeys): Promise<User> {
    try {
      const { alg, crit } = read.header;
      if (typeof alg !== 'string' || !provider.algorithms.includes(alg))
        throw new Error('id token signed with unsupported algorithm');
      if (crit !== undefined) throw new Error('the token has critical headers, which are not supported');
      await keys.requireSigned(read);
      const expiresAt = requireValid(read.claims, provider);
      const user = userFrom(read.claims, provider);
      users.set(token, user, Math.min(REMEMBER_MS, expiresAt - Date.now()));
      return user;
    } catch (error) {
      throw new CredentialError(`oidc: ${messageOf(error)}`);
    }
  }

  return (token) => {
    const known = users.get(token);
    if (known) return known;
    const read = readToken(token);
    const found = typeof read?.claims.iss === 'string' ? byIssuer.get(read.claims.iss) : undefined;
    return read && found && verify(token, read, found.provider, found.keys);
  };
}
