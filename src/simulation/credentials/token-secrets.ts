// Fills each Secret of the type for a ServiceAccount's token, and deletes those whose account does not exist.
import type { SigningKey } from '../../authn/signing-keys.ts';
import { serviceAccountUserName } from '../../contracts/user.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { keyOf, splitKey } from '../../registry/repository.ts';
import { SECRET, SERVICE_ACCOUNT } from '../kinds.ts';
import { isDeleted, uidOf, withAnnotations } from '../objects.ts';
import type { Cluster } from '../runtime/cluster.ts';
import { Waiters } from '../runtime/waiters.ts';

const TYPE = 'kubernetes.io/service-account-token';
const [ACCOUNT_NAME, ACCOUNT_UID] = ['kubernetes.io/service-account.name', 'kubernetes.io/service-account.uid'];

export function fillTokenSecrets(cluster: Cluster, key: SigningKey, rootCa: string): void {
  const { writer } = cluster.actor('tokens-controller', 'system:kube-controller-manager');
  const [secrets, accounts] = [cluster.view(SECRET), cluster.view(SERVICE_ACCOUNT)];
  const loop = cluster.loop('fill a token Secret', async (secretKey) => {
    const { name, namespace } = splitKey(secretKey);
    const secret = secrets.get(name, namespace);
    waiters.forget(secretKey);
    if (secret?.type !== TYPE || isDeleted(secret)) return;
    const { [ACCOUNT_NAME]: accountName = '', [ACCOUNT_UID]: wantedUid } = secret.metadata.annotations ?? {};
    const account = accounts.get(accountName, namespace);
    waiters.wait(secretKey, SERVICE_ACCOUNT, keyOf(accountName, namespace));
    if (!account || (wantedUid && wantedUid !== uidOf(account))) return writer.delete(SECRET, secret);

    const claims = {
      iss: 'kubernetes/serviceaccount',
      'kubernetes.io/serviceaccount/namespace': namespace,
      'kubernetes.io/serviceaccount/secret.name': name,
      'kubernetes.io/serviceaccount/service-account.name': accountName,
      'kubernetes.io/serviceaccount/service-account.uid': uidOf(account),
      sub: serviceAccountUserName(namespace, accountName),
    };
    const data = {
      ...secret.data,
      'ca.crt': btoa(rootCa),
      namespace: btoa(namespace),
      token: secret.data?.token || btoa(key.sign(claims)),
    };
    if (!deepEqual(data, secret.data))
      await writer.update(SECRET, withAnnotations({ ...secret, data }, { [ACCOUNT_UID]: uidOf(account) }));
  });
  const waiters = new Waiters(cluster, loop);
  loop.addAll(secrets.keys());
  secrets.followKeys((secretKey) => loop.add(secretKey));
}
