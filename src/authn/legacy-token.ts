import type { Secret } from '#catalog/types/core.v1.ts';
import type { Client } from '../contracts/client.ts';
import { CredentialError } from '../contracts/tokens.ts';
import { AUTHENTICATED, serviceAccountUserName, type User } from '../contracts/user.ts';
import type { Views } from '../contracts/views.ts';
import { messageOf, quote } from '../machinery/errors/status-error.ts';
import type { JsonObject } from '../machinery/json/value.ts';
import type { Logger } from '../observability/log.ts';
import { ExpiringCache } from '../webhooks/expiring-cache.ts';
import { serviceAccountGroups } from './service-account-token.ts';
import { readToken, type SigningKey } from './signing-keys.ts';

const ISSUER = 'kubernetes/serviceaccount';
const INVALID_SINCE = 'kubernetes.io/legacy-token-invalid-since';
const LAST_USED = 'kubernetes.io/legacy-token-last-used';

interface Claims {
  readonly namespace: string;
  readonly secret: string;
  readonly name: string;
  readonly uid: string;
}

export interface LegacyTokenOptions {
  readonly keys: readonly SigningKey[];
  /** A token is valid only while its Secret and its account exist. */
  readonly lookup: boolean;
  readonly views: Views;
  readonly client: Client;
  readonly log: Logger;
}

/** The tokens that the controller manager writes into Secrets. They never expire. */
export class LegacyTokens {
  private readonly verified = new ExpiringCache<Claims>();

  constructor(private readonly options: LegacyTokenOptions) {}

  userOf(token: string): User | undefined {
    const claims = this.verified.get(token) ?? this.verify(token);
    if (!claims) return undefined;
    if (this.options.lookup) this.lookUp(token, claims);
    const { namespace, name, uid } = claims;
    const groups = [...serviceAccountGroups(namespace), AUTHENTICATED];
    return { name: serviceAccountUserName(namespace, name), uid, groups };
  }

  private verify(token: string): Claims | undefined {
    const read = readToken(token);
    if (read?.claims.iss !== ISSUER) return undefined;
    if (!this.options.keys.some((key) => key.hasSigned(read)))
      throw new CredentialError('invalid signature, no keys found');
    const claims = readClaims(read.claims);
    this.verified.set(token, claims, Infinity);
    return claims;
  }

  private lookUp(token: string, { namespace, secret: secretName, name, uid }: Claims): void {
    const { views } = this.options;
    const secret = views.of<Secret>('v1', 'secrets').get(secretName, namespace);
    if (!secret || secret.metadata.deletionTimestamp) throw new CredentialError('Token has been invalidated');
    // Only a token with a good signature gets here, so the time that this takes tells its holder nothing new.
    if (Buffer.from(secret.data?.token ?? '', 'base64').toString() !== token)
      throw new CredentialError("Token does not match server's copy");
    const account = views.of('v1', 'serviceaccounts').get(name, namespace)?.metadata;
    if (!account) throw new CredentialError(`serviceaccounts ${quote(name)} not found`);
    if (account.deletionTimestamp) throw new CredentialError(`ServiceAccount ${namespace}/${name} has been deleted`);
    if (account.uid !== uid)
      throw new CredentialError(`ServiceAccount UID (${account.uid}) does not match claim (${uid})`);
    this.noteUse(secret);
    if (secret.metadata.labels?.[INVALID_SINCE]) {
      throw new CredentialError(
        `the token in secret ${namespace}/${secretName} for service account ${namespace}/${name} has been marked invalid. Use tokens from the TokenRequest API or manually created secret-based tokens, or remove the '${INVALID_SINCE}' label from the secret to temporarily allow use of this token`,
      );
    }
  }

  /** The controller manager removes the tokens that this label shows to be unused. */
  private noteUse({ metadata: { name = '', namespace, uid, labels } }: Secret): void {
    const { views, client, log } = this.options;
    const today = new Date().toISOString().slice(0, 10);
    if (labels?.[LAST_USED] === today) return;
    const secrets = views.of<Secret>('v1', 'secrets');
    client
      .transact((transaction) => {
        const secret = transaction.read(secrets, name, namespace);
        if (!secret || secret.metadata.uid !== uid || secret.metadata.labels?.[LAST_USED] === today) return;
        const metadata = { ...secret.metadata, labels: { ...secret.metadata.labels, [LAST_USED]: today } };
        transaction.put(secrets, { ...secret, metadata });
      })
      .catch((error: unknown) =>
        log.error('Unable to label a token as used', { namespace, name, err: messageOf(error) }),
      );
  }
}

function readClaims(claims: JsonObject): Claims {
  const read = (name: string): string => {
    const value = claims[`kubernetes.io/serviceaccount/${name}`];
    if (typeof value !== 'string' || !value) throw new CredentialError(`${name} claim is missing`);
    return value;
  };
  const [namespace, name] = [read('namespace'), read('service-account.name')];
  if (claims.sub !== serviceAccountUserName(namespace, name)) throw new CredentialError('sub claim is invalid');
  return { namespace, name, secret: read('secret.name'), uid: read('service-account.uid') };
}
