import { createPublicKey, type JsonWebKey, type KeyObject } from 'node:crypto';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { isObject, type Json } from '../../machinery/json/value.ts';
import type { Egress } from '../../net/egress/egress.ts';
import type { Answer } from '../../net/outbound.ts';
import { destinationOf, fetchFollowing } from '../../net/redirects.ts';
import { objectIn } from '../../webhooks/review-client.ts';

export const ALGORITHMS = ['RS256', 'RS384', 'RS512', 'ES256', 'ES384', 'ES512', 'PS256', 'PS384', 'PS512'];

const FETCH_TIMEOUT_MS = 10_000;
/** Anyone can send a token that no known key has signed, so the issuer is not asked for each. */
const MIN_PAUSE_MS = 1000;
/** A key that the issuer has withdrawn is trusted for about this long. */
const MAX_AGE_MS = 3_600_000;

export interface Issuer {
  readonly url: string;
  readonly discoveryUrl?: string;
  /** PEM. By default the system's. */
  readonly authorities?: string;
  /** Without one it is dialled directly, whatever the egress selector says. */
  readonly network?: 'cluster' | 'controlplane';
}

interface Key {
  readonly id: Json | undefined;
  readonly key: KeyObject;
}

/** A set may hold keys for other uses and of other kinds. */
function keyIn(jwk: Json): Key[] {
  if (!isObject(jwk) || (jwk.use && jwk.use !== 'sig') || (jwk.kty !== 'RSA' && jwk.kty !== 'EC')) return [];
  return [{ id: jwk.kid, key: createPublicKey({ key: jwk as JsonWebKey, format: 'jwk' }) }];
}

/** Whatever comes from a provider is believed, so it must come over TLS. */
export function getFrom(
  egress: Egress,
  { authorities, network }: Issuer,
  address: string,
  token = '',
): Promise<Answer> {
  const url = new URL(address);
  if (url.protocol !== 'https:') throw new Error(`${url.origin} is not https`);
  return fetchFollowing(egress[network ?? 'direct'], {
    url,
    headers: token ? { authorization: `Bearer ${token}` } : { accept: 'application/json, */*' },
    signal: AbortSignal.timeout(FETCH_TIMEOUT_MS),
    destinationOf: (to) => destinationOf(to, { authorities }),
  });
}

/** The keys that an OpenID provider publishes. They are fetched when a token first needs them. */
export class IssuerKeys {
  /** When the key set was last asked for, by the result. */
  readonly fetchedAt = new Map<'success' | 'failure', number>();
  /** As the issuer last gave it. */
  keySet: string | undefined;
  private keys: readonly Key[] = [];
  private problem: string | undefined;
  private askedAt = -Infinity;
  private refreshing: Promise<void> | undefined;

  constructor(
    private readonly egress: Egress,
    readonly issuer: Issuer,
  ) {}

  /** Resolves to the token's payload, and rejects unless the issuer has signed it by one of `algorithms`. */
  async verify(token: string, algorithms: readonly string[]): Promise<Uint8Array> {
    const { compactVerify, decodeProtectedHeader } = await import('jose');
    const { alg = '', kid } = decodeProtectedHeader(token);
    if (!algorithms.includes(alg)) throw new Error('id token signed with unsupported algorithm');
    // jose's own key sets cannot be fetched with our trust in certificates, and drop their keys when a provider is down.
    const withKnownKeys = async (): Promise<Uint8Array | undefined> => {
      for (const { key } of this.keys.filter(({ id }) => !kid || id === kid)) {
        const verified = await compactVerify(token, key, { algorithms: [alg] }).catch(() => undefined);
        if (verified) return verified.payload;
      }
      return undefined;
    };
    let payload = performance.now() - this.askedAt < MAX_AGE_MS ? await withKnownKeys() : undefined;
    if (!payload) {
      await this.refresh();
      payload = await withKnownKeys();
    }
    if (!payload)
      throw new Error(`failed to verify signature: ${this.problem ?? 'failed to verify id token signature'}`);
    return payload;
  }

  /** Rejects unless the issuer gives its keys. */
  async requireReachable(): Promise<void> {
    await this.refresh();
    if (this.problem) throw new Error(this.problem);
  }

  private refresh(): Promise<void> | undefined {
    if (performance.now() - this.askedAt >= MIN_PAUSE_MS) this.refreshing ??= this.fetchKeys();
    return this.refreshing;
  }

  /** If the issuer cannot be reached, the keys that it last gave stay. */
  private async fetchKeys(): Promise<void> {
    const { url, discoveryUrl = `${url.replace(/\/$/, '')}/.well-known/openid-configuration` } = this.issuer;
    let result: 'success' | 'failure' | undefined;
    try {
      const discovered = objectIn(await getFrom(this.egress, this.issuer, discoveryUrl));
      if (discovered.issuer !== url) throw new Error('its discovery document names another issuer');
      result = 'failure';
      const answer = await getFrom(this.egress, this.issuer, String(discovered.jwks_uri));
      const { keys } = objectIn(answer);
      if (!Array.isArray(keys)) throw new Error('its key set has no keys');
      this.keys = keys.flatMap(keyIn);
      this.problem = undefined;
      this.keySet = answer.text;
      result = 'success';
    } catch (error) {
      this.problem = `cannot fetch the keys of ${url}: ${messageOf(error)}`;
    }
    if (result) this.fetchedAt.set(result, Date.now());
    this.askedAt = performance.now();
    this.refreshing = undefined;
  }
}
