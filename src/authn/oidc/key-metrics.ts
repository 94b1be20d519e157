import { type Family, gauge, hashLabel } from '../../observability/metrics.ts';
import type { IssuerKeys } from './issuer-keys.ts';

const PREFIX = 'apiserver_authentication_jwt_authenticator_jwks_fetch_last';

/** Made at each scrape, so an issuer that is no longer configured has no series. */
export function keyMetrics(issuers: readonly IssuerKeys[], serverId: string): Family[] {
  const times = gauge(`${PREFIX}_timestamp_seconds`, "When an issuer's keys were last fetched, by the result.");
  const sets = gauge(`${PREFIX}_key_set_info`, 'The hash of the keys that an issuer last gave.');
  for (const { issuer, fetchedAt, keySet } of issuers) {
    const labels = { jwt_issuer_hash: hashLabel(issuer.url), apiserver_id_hash: hashLabel(serverId) };
    for (const [result, milliseconds] of fetchedAt) times.with({ ...labels, result }).value = milliseconds / 1000;
    if (keySet !== undefined) sets.with({ ...labels, hash: hashLabel(keySet) }).value = 1;
  }
  return [times, sets];
}
