import { randomUUID } from 'node:crypto';
import type { IssuedToken, TokenIssuer, TokenSubject } from '../contracts/tokens.ts';
import { serviceAccountUserName } from '../contracts/user.ts';
import type { ServiceAccountKeys } from './service-account-keys.ts';

/** What the ServiceAccount admission plugin asks for. The odd number marks a token that the kubelet refreshes. */
const PROJECTED_SECONDS = 3607;
const YEAR_SECONDS = 365 * 24 * 3600;

export interface IssuerOptions {
  readonly issuer: string;
  readonly keys: ServiceAccountKeys;
  readonly audiences: readonly string[];
  readonly maxSeconds?: number;
  /** Projected tokens stay valid for a year, for the sake of programs that never read theirs again. */
  readonly extendsProjected: boolean;
  /** Tokens have no `jti`. */
  readonly omitsId?: boolean;
}

export class ServiceAccountIssuer implements TokenIssuer {
  readonly audiences: readonly string[];
  readonly maxSeconds: number;

  constructor(private readonly options: IssuerOptions) {
    this.audiences = options.audiences;
    this.maxSeconds = options.maxSeconds || options.keys.maxSeconds;
  }

  async issue(subject: TokenSubject, audiences: readonly string[], seconds: number): Promise<IssuedToken> {
    const { issuer, keys, extendsProjected } = this.options;
    const now = Math.floor(Date.now() / 1000);
    const isExtended =
      extendsProjected &&
      subject.pod &&
      seconds === PROJECTED_SECONDS &&
      audiences.every((each) => this.audiences.includes(each));
    const id = this.options.omitsId ? undefined : randomUUID();
    const token = await keys.sign({
      aud: audiences,
      exp: now + (isExtended ? Math.min(YEAR_SECONDS, keys.maxSeconds) : seconds),
      iat: now,
      iss: issuer,
      jti: id,
      'kubernetes.io': { ...subject, warnafter: isExtended ? now + seconds : undefined },
      nbf: now,
      sub: serviceAccountUserName(subject.namespace, subject.serviceaccount.name),
    });
    return { token, id, expiresAt: (now + seconds) * 1000 };
  }
}
