import type { Authority } from '../config/pki.ts';
import type { KeyPair } from '../contracts/destination.ts';
import type { Environment } from '../contracts/environment.ts';
import { serviceAccountUserName } from '../contracts/user.ts';
import type { Identity } from './api.ts';

const TOKEN_SECONDS = 30 * 86_400;

function splitAccount(account: string): [namespace: string, name: string] {
  const [, namespace, name] = /^([^/:]+)\/([^/:]+)$/.exec(account) ?? [];
  if (!namespace || !name)
    throw new TypeError(`a serviceAccount is written namespace/name, and not ${JSON.stringify(account)}`);
  return [namespace, name];
}

export function userNameOf(identity: Identity): string {
  if ('serviceAccount' in identity) return serviceAccountUserName(...splitAccount(identity.serviceAccount));
  if (!identity.user) throw new TypeError('an identity needs a user or a serviceAccount');
  return identity.user;
}

export const namespaceOf = (identity: Identity): string | undefined =>
  'serviceAccount' in identity ? splitAccount(identity.serviceAccount)[0] : undefined;

/** An account that does not exist can have no token, so it gets a certificate with its name and its groups. */
export async function credentialOf(
  identity: Identity,
  { views, tokenIssuer }: Environment,
  ca: Authority,
): Promise<KeyPair | { token: string }> {
  if (!('serviceAccount' in identity)) return ca.client(userNameOf(identity), identity.groups);
  const [namespace, name] = splitAccount(identity.serviceAccount);
  const uid = views.of('v1', 'serviceaccounts').get(name, namespace)?.metadata.uid;
  if (!uid) return ca.client(userNameOf(identity), ['system:serviceaccounts', `system:serviceaccounts:${namespace}`]);
  const seconds = Math.min(TOKEN_SECONDS, tokenIssuer.maxSeconds);
  return tokenIssuer.issue({ namespace, serviceaccount: { name, uid } }, tokenIssuer.audiences, seconds);
}
