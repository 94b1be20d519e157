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
  issue(subject: TokenSubject, audiences: readonly string[], seconds: number): Eventually<IssuedToken>;
}

export interface IssuedToken {
  readonly token: string;
  /** Its `jti`, by which its uses can be found in the audit log. */
  readonly id: string | undefined;
  /** In milliseconds since 1970. */
  readonly expiresAt: number;
}

/** What an authenticator has to say of a credential: to its holder, and to the audit log. */
export interface CredentialNotes {
  warn(message: string): void;
  annotate(key: string, value: string): void;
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
    notes?: CredentialNotes,
  ): Eventually<{ user: User; audiences: readonly string[] } | undefined>;
}
