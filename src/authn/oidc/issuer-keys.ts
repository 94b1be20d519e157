import { constants, createPublicKey, type JsonWebKey, type KeyObject, verify } from 'node:crypto';
import type { Outbound } from '../../http/outbound.ts';
import { destinationOf } from '../../http/redirects.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import { objectIn } from '../../webhooks/review-client.ts';
import type { UnverifiedToken } from '../signing-keys.ts';

export const ALGORITHMS = ['RS256', 'RS384', 'RS512', 'ES256', 'ES384', 'ES512', 'PS256', 'PS384', 'PS512'];
const CURVES = new Map(Object.entries({ ES256: 'prime256v1', ES384: 'secp384r1', ES512: 'secp521r1' }));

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

function hasSigned({ id, key }: Key, { header, signed, signature }: UnverifiedToken): boolean {
  const algorithm = String(header.alg);
  const curve = CURVES.get(algorithm);
  const fits = curve ? key.asymmetricKeyDetails?.namedCurve === curve : key.asymmetricKeyType === 'rsa';
  if (!fits || (header.kid && header.kid !== id)) return false;
  const padding = algorithm.startsWith('PS') ? constants.RSA_PKCS1_PSS_PADDING : undefined;
  return verify(
    `sha${algorithm.slice(2)}`,
    Buffer.from(signed),
    { key, padding, dsaEncoding: 'ieee-p1363' },
    signature,
  );
}

/** The keys that an OpenID provider publishes. They are fetched when a token first needs them. */
export class IssuerKeys {
  private keys: readonly Key[] = [];
  private problem: string | undefined;
  private askedAt = -Infinity;
  private refreshing: Promise<void> | undefined;

  constructor(
    private readonly outbound: Outbound,
    private readonly issuer: Issuer,
  ) {}

  /** The token's algorithm must be one of ALGORITHMS. Rejects unless the issuer has signed it. */
  async requireSigned(token: UnverifiedToken): Promise<void> {
    const isSigned = (): boolean => this.keys.some((key) => hasSigned(key, token));
    if (performance.now() - this.askedAt < MAX_AGE_MS && isSigned()) return;
    if (performance.now() - this.askedAt >= MIN_PAUSE_MS) this.refreshing ??= this.refresh();
    await this.refreshing;
    if (!isSigned()) throw new Error(this.problem ?? 'failed to verify signature');
  }

  /** If the issuer cannot be reached, the keys that it last gave stay. */
  private async refresh(): Promise<void> {
    const { url, discoveryUrl = `${url.replace(/\/$/, '')}/.well-known/openid-configuration` } = this.issuer;
    try {
      const discovered = await this.get(discoveryUrl);
      if (discovered.issuer !== url) throw new Error('its discovery document names another issuer');
      const { keys } = await this.get(String(discovered.jwks_uri));
      if (!Array.isArray(keys)) throw new Error('its key set has no keys');
      this.keys = keys.flatMap(keyIn);
      this.problem = undefined;
    } catch (error) {
      this.problem = `cannot fetch the keys of ${url}: ${messageOf(error)}`;
    }
    this.askedAt = performance.now();
    this.refreshing = undefined;
  }

  private async get(address: string): Promise<JsonObject> {
    const url = new URL(address);
    if (url.protocol !== 'https:') throw new Error(`${url.origin} is not https`);
    const call = {
      path: url.pathname + url.search,
      headers: { host: url.host, accept: 'application/json, */*' },
      signal: AbortSignal.timeout(FETCH_TIMEOUT_MS),
    };
    return objectIn(await this.outbound.fetch(destinationOf(url, { authorities: this.issuer.authorities }), call));
  }
}
