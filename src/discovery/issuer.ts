// What others need to check service account tokens by themselves.
import type { ServiceAccountKeys } from '../authn/service-account-keys.ts';
import type { ApiRequest } from '../endpoints/api-request.ts';
import { methodNotAllowed } from '../machinery/errors/status-error.ts';

const DISCOVERY = '/.well-known/openid-configuration';
const KEY_SET = '/openid/v1/jwks';

export const isIssuerUrl = (url: string): boolean => /^https:\/\/[^/?#@]+(?:\/[^?#]*)?$/.test(url) && URL.canParse(url);

export interface IssuerFacts {
  readonly issuer: string;
  readonly keys: ServiceAccountKeys;
  readonly jwksUri?: string;
}

export class IssuerDiscovery {
  /** None if the issuer is not a URL that OpenID allows. */
  readonly paths: readonly string[];

  constructor(
    private readonly facts: IssuerFacts,
    private readonly ownAddress: () => string,
  ) {
    this.paths = isIssuerUrl(facts.issuer) ? [DISCOVERY, KEY_SET] : [];
  }

  /** Returns false if there is nothing at the request's path. */
  handle(request: ApiRequest): boolean {
    const path = `/${request.url.segments.join('/')}`;
    if (!this.paths.includes(path)) return false;
    if (request.exchange.method !== 'GET') throw methodNotAllowed();
    const [type, document] = path === KEY_SET ? ['jwk-set+json', this.keySet()] : ['json', this.configuration()];
    const headers = {
      ...request.responseHeaders(`application/${type}`),
      'cache-control': `public, max-age=${this.facts.keys.maxAgeSeconds}`,
    };
    request.exchange.send(200, headers, JSON.stringify(document));
    return true;
  }

  private configuration(): object {
    const { issuer, keys, jwksUri = `https://${this.ownAddress()}${KEY_SET}` } = this.facts;
    return {
      issuer,
      jwks_uri: jwksUri,
      response_types_supported: ['id_token'],
      subject_types_supported: ['public'],
      id_token_signing_alg_values_supported: [...new Set(keys.published.map(({ algorithm }) => algorithm))].sort(),
    };
  }

  private keySet(): object {
    const keys = this.facts.keys.published.map(({ id, algorithm, publicKey }) => {
      const { kty, crv, n, e, x, y } = publicKey.export({ format: 'jwk' });
      return { use: 'sig', kty, kid: id, crv, alg: algorithm, n, e, x, y };
    });
    return { keys };
  }
}
