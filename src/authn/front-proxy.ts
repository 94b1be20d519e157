import querystring from 'node:querystring';
import { CredentialError } from '../contracts/tokens.ts';
import { type Exchange, headerValues } from '../net/exchange.ts';
import { type Authenticator, withAuthenticated } from './authenticator.ts';
import type { CertificateAuthority } from './certificate-authority.ts';

export interface FrontProxyHeaders {
  /** The common names that a proxy may have. Empty: any that the CA has signed. */
  readonly allowedNames: readonly string[];
  readonly usernameHeaders: readonly string[];
  readonly uidHeaders: readonly string[];
  readonly groupHeaders: readonly string[];
  readonly extraPrefixes: readonly string[];
}

/** The values of the headers that begin with a prefix, by the rest of their names. */
export function extraFrom(exchange: Exchange, prefixes: readonly string[]): Record<string, string[]> | undefined {
  const extra = new Map<string, string[]>();
  for (const prefix of prefixes.map((each) => each.toLowerCase())) {
    for (const name of Object.keys(exchange.headers).filter((each) => each.startsWith(prefix))) {
      const key = querystring.unescape(name.slice(prefix.length));
      extra.set(key, [...(extra.get(key) ?? []), ...headerValues(exchange, name)]);
    }
  }
  return extra.size > 0 ? Object.fromEntries(extra) : undefined;
}

/** Believes the headers of a proxy that has proved itself with a certificate. */
export function frontProxy(authority: CertificateAuthority, headers: FrontProxyHeaders): Authenticator {
  return (exchange) => {
    const peer = authority.peerOf(exchange.socket);
    if (!peer) return undefined;
    const { commonName } = peer.subject;
    if (headers.allowedNames.length > 0 && !headers.allowedNames.includes(commonName)) {
      throw new CredentialError(`x509: subject with cn=${commonName} is not in the allowed list`);
    }
    const values = (names: readonly string[]): string[] =>
      names.flatMap((name) => headerValues(exchange, name.toLowerCase())).filter(Boolean);
    const [name] = values(headers.usernameHeaders);
    if (!name) return undefined;
    return {
      name,
      uid: values(headers.uidHeaders)[0],
      groups: withAuthenticated(values(headers.groupHeaders)),
      extra: extraFrom(exchange, headers.extraPrefixes),
    };
  };
}

/** Whether `header`, in lower case, is one of these. */
export function namesUser(headers: FrontProxyHeaders | undefined, header: string): boolean {
  if (!headers) return false;
  const { usernameHeaders, uidHeaders, groupHeaders, extraPrefixes } = headers;
  return (
    [...usernameHeaders, ...uidHeaders, ...groupHeaders].some((name) => name.toLowerCase() === header) ||
    extraPrefixes.some((prefix) => header.startsWith(prefix.toLowerCase()))
  );
}
