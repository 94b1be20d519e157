import { CredentialError, type CredentialNotes, type TokenAuthenticator } from '../contracts/tokens.ts';
import { AUTHENTICATED, anonymousUser, type User } from '../contracts/user.ts';
import type { Eventually } from '../machinery/object.ts';
import type { Exchange } from '../net/exchange.ts';

/** `undefined` if the request has no credential of its kind. Throws a CredentialError for one that is not valid. */
export type Authenticator = (exchange: Exchange, notes: CredentialNotes) => Eventually<User | undefined>;

/** The groups of a user that an authenticator has accepted. */
export const withAuthenticated = (groups: readonly string[]): readonly string[] =>
  groups.includes(AUTHENTICATED) || groups.includes('system:unauthenticated') ? groups : [...groups, AUTHENTICATED];

/**
 * The first that accepts wins. A bad credential does not stop a later one from being tried, since a front proxy's
 * certificate is a bad one to the next authenticator. But a request with only bad ones is never anonymous.
 */
function firstOf<Input extends unknown[], Result>(
  attempts: readonly ((...input: Input) => Eventually<Result | undefined>)[],
): (...input: Input) => Promise<Result | undefined> {
  return async (...input) => {
    const refusals: string[] = [];
    for (const attempt of attempts) {
      try {
        const result = await attempt(...input);
        if (result) return result;
      } catch (error) {
        if (!(error instanceof CredentialError)) throw error;
        refusals.push(error.message);
      }
    }
    if (refusals.length > 0) throw new CredentialError(refusals.join(', '));
  };
}

export const anyToken = (authenticators: readonly TokenAuthenticator[]): TokenAuthenticator => ({
  authenticate: firstOf(authenticators.map((each) => each.authenticate.bind(each))),
});

/** Like an Authenticator, for a kind of token that names no audiences. */
export type TokenReader = (token: string, notes?: CredentialNotes) => Eventually<User | undefined>;

/** Such a token is valid for the audiences of this server alone. */
export function forThisServer(serverAudiences: readonly string[], read: TokenReader): TokenAuthenticator {
  return {
    async authenticate(token, asked, notes) {
      const audiences = asked.filter((audience) => serverAudiences.includes(audience));
      const user = audiences.length > 0 ? await read(token, notes) : undefined;
      return user && { user, audiences };
    },
  };
}

export function bearerToken(tokens: TokenAuthenticator, audiences: readonly string[]): Authenticator {
  return async ({ headers }, notes) => {
    const [scheme, token] = headers.authorization?.trim().split(' ', 2) ?? [];
    if (scheme?.toLowerCase() !== 'bearer') return undefined;
    if (token === '')
      notes.warn('the provided Authorization header contains extra space before the bearer token, and is ignored');
    if (!token) return undefined;
    const found = await tokens.authenticate(token, audiences, notes);
    if (!found) throw new CredentialError('invalid bearer token');
    return found.user;
  };
}

/** Whether a request with no credential is let in, or the only paths at which it is. */
export type AnonymousAccess = boolean | ReadonlySet<string>;

/** Throws a CredentialError for a request that is not let in at all. */
export function authenticateWith(
  authenticators: readonly Authenticator[],
  access: AnonymousAccess,
): (exchange: Exchange, notes: CredentialNotes) => Eventually<User> {
  const first = firstOf(authenticators);
  return async (exchange, notes) => {
    const user = await first(exchange, notes);
    const isLetIn = user || (typeof access === 'boolean' ? access : access.has(exchange.url.split('?', 1)[0] ?? ''));
    if (!isLetIn) throw new CredentialError('the request has no credential');
    return user ?? anonymousUser;
  };
}
