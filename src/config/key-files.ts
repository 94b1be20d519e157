import type { ServiceAccountKeys } from '../authn/service-account-keys.ts';
import type { SigningKey } from '../authn/signing-keys.ts';
import { readSigningKey, readVerifyingKeys } from './credentials.ts';
import type { Source } from './read-source.ts';
import type { Reloader } from './reloader.ts';

/** The keys of service account tokens, kept up to date with their files. */
export class KeyFiles implements ServiceAccountKeys {
  verifying: readonly SigningKey[] = [];
  readonly maxAgeSeconds = 3600;
  readonly maxSeconds: number = Infinity;
  private signing!: SigningKey;

  constructor(signingFile: Source, verifyingFiles: readonly Source[], reloader: Reloader) {
    let wasOwnVerified = false;
    reloader.keep('the service account keys', [signingFile, ...verifyingFiles], () => {
      const [signing, verifying] = [readSigningKey(signingFile), verifyingFiles.flatMap(readVerifyingKeys)];
      const isOwnVerified = verifying.some(({ id }) => id === signing.id);
      // One file is replaced before the other, and a token that was signed in between would be of no use.
      if (wasOwnVerified && !isOwnVerified) throw new Error('the signing key is not among the verifying keys');
      [this.signing, this.verifying, wasOwnVerified] = [signing, verifying, isOwnVerified];
    });
  }

  get published(): readonly SigningKey[] {
    return this.verifying;
  }

  sign(claims: object): string {
    return this.signing.sign(claims);
  }
}
