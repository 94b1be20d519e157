import { CredentialError } from '../contracts/tokens.ts';
import type { Eventually } from '../machinery/object.ts';
import type { SigningKey, UnverifiedToken } from './signing-keys.ts';

/** What signs and verifies service account tokens. All of it can change while the server runs. */
export interface ServiceAccountKeys {
  /** A token stops working once the key that it was verified with is no longer one of these. */
  readonly verifying: readonly SigningKey[];
  /** Those that others are told of, and for how long they may keep them. */
  readonly published: readonly SigningKey[];
  readonly maxAgeSeconds: number;
  /** The longest life of a token that it signs. */
  readonly maxSeconds: number;
  sign(claims: object): Eventually<string>;
  /** Looks for new keys, if there is anywhere to ask. Never rejects. */
  refresh?(): Promise<void>;
}

function signerAmong({ verifying }: ServiceAccountKeys, token: UnverifiedToken): SigningKey {
  const key = verifying.find((each) => each.hasSigned(token));
  if (!key) throw new CredentialError('invalid signature, no keys found');
  return key;
}

/** Calls `use` with the key that has signed a token, or throws a CredentialError. */
export function withSigner<T>(
  keys: ServiceAccountKeys,
  token: UnverifiedToken,
  use: (key: SigningKey) => T,
): Eventually<T> {
  const { kid } = token.header;
  const isUnknown = kid && !keys.verifying.some(({ id }) => id === kid);
  if (isUnknown && keys.refresh) return keys.refresh().then(() => use(signerAmong(keys, token)));
  return use(signerAmong(keys, token));
}
