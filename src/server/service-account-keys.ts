import type { ServiceAccountKeys } from '../authn/service-account-keys.ts';
import { KeyFiles } from '../config/key-files.ts';
import type { Options } from '../config/options.ts';
import type { Reloader } from '../config/reloader.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import { socketAddress } from '../net/socket-address.ts';
import type { Catalog } from '../releases/catalog.ts';

const FLAG = '--service-account-signing-endpoint';

export async function serviceAccountKeys(
  { authentication, storage: { patienceMs = 60_000 }, log }: Options,
  { catalog: { features }, reloader, stopping }: { catalog: Catalog; reloader: Reloader; stopping: AbortSignal },
): Promise<ServiceAccountKeys> {
  const { signingKey, verifyingKeys, signerSocket, maxSeconds = 0 } = authentication.serviceAccounts;
  if (!signerSocket) return new KeyFiles(signingKey, verifyingKeys, reloader);
  if (!features.has('ExternalServiceAccountTokenSigner'))
    throw new StartError(`${FLAG} needs the feature gate ExternalServiceAccountTokenSigner`);
  const { ExternalSigner } = await import('../authn/external-signer.ts');
  const version = features.has('ExternalSignerV1') ? 'v1' : 'v1alpha1';
  const signer = await ExternalSigner.open(
    { socketPath: socketAddress(signerSocket), version, log, stopping },
    patienceMs,
  ).catch((error: unknown) => {
    throw new StartError(`cannot use the token signer at ${signerSocket}: ${messageOf(error)}`);
  });
  if (maxSeconds > signer.maxSeconds)
    throw new StartError(
      `--service-account-max-token-expiration is longer than the ${signer.maxSeconds}s that ${FLAG} allows`,
    );
  return signer;
}
