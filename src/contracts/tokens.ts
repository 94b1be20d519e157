import type { Eventually } from '../machinery/object.ts';
import type { User } from './user.ts';

export interface ObjectIdentity {
  readonly name: string;
  readonly uid?: string;
}

/** What a service account's token says. It is valid only while the account and the object it is bound to exist. */
export interface TokenSubject {
  readonly namespace: string;
  readonly serviceaccount: ObjectIdentity;
  readonly pod?: ObjectIdentity;
  readonly secret?: ObjectIdentity;
  /** With a pod, this only says where the pod runs. */
  readonly node?: ObjectIdentity;
}

export interface TokenIssuer {
  /** The audiences of this server, which a token has unless others are asked for. */
  readonly audiences: readonly string[];
  /** The longest life that a token may be given. */
  readonly maxSeconds: number;
  /** `expiresAt` is in milliseconds since 1970. */
  issue(subject: TokenSubject, audiences: readonly string[], seconds: number): { token: string; expiresAt: number };
}

/** A credential of the right kind that must not be accepted. The message never holds the credential. */
export class CredentialError extends Error {}

export interface TokenAuthenticator {
  /**
   * `undefined` for a token that is not of its kind. Throws a CredentialError for one that is, and is not valid for
   * any of `audiences`; those for which it is valid are returned.
   */
  authenticate(
    token: string,
    audiences: readonly string[],
  ): Eventually<{ user: User; audiences: readonly string[] } | undefined>;
}
