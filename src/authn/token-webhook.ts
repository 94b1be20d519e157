import { createHash } from 'node:crypto';
import { CredentialError, type TokenAuthenticator } from '../contracts/tokens.ts';
import type { User } from '../contracts/user.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import { isObject, type Json } from '../machinery/json/value.ts';
import { ExpiringCache } from '../webhooks/expiring-cache.ts';
import type { ReviewClient } from '../webhooks/review-client.ts';
import { withAuthenticated } from './authenticator.ts';

export interface TokenWebhookOptions {
  readonly reviews: ReviewClient;
  readonly version: string;
  readonly cacheMs: number;
  /** What a token is valid for if the webhook does not say. */
  readonly serverAudiences: readonly string[];
}

interface Verdict {
  readonly found?: { user: User; audiences: readonly string[] };
}

function stringsIn(value: Json | undefined): string[] {
  if (value == null) return [];
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value;
  throw new Error('the answer has something else where a list of strings belongs');
}

function userIn(info: Json | undefined): User {
  const { username, uid, groups, extra } = isObject(info) ? info : {};
  if (typeof username !== 'string' || !username) throw new Error('the answer names no user');
  const extras = Object.entries(isObject(extra) ? extra : {}).map(([key, values]) => [key, stringsIn(values)]);
  return {
    name: username,
    uid: typeof uid === 'string' ? uid : undefined,
    groups: withAuthenticated(stringsIn(groups)),
    extra: extras.length > 0 ? Object.fromEntries(extras) : undefined,
  };
}

export function tokenWebhook({ reviews, version, cacheMs, serverAudiences }: TokenWebhookOptions): TokenAuthenticator {
  const verdicts = new ExpiringCache<Verdict>();

  async function ask(token: string, asked: readonly string[]): Promise<Verdict> {
    try {
      const apiVersion = `authentication.k8s.io/${version}`;
      const status = await reviews.statusOf({ kind: 'TokenReview', apiVersion, spec: { token, audiences: asked } });
      if (status.authenticated !== true && typeof status.error === 'string' && status.error)
        throw new Error(status.error);
      const given = stringsIn(status.audiences);
      const valid = new Set(given.length > 0 ? given : serverAudiences);
      const audiences = asked.filter((audience) => valid.has(audience));
      if (status.authenticated !== true || audiences.length === 0) return {};
      return { found: { user: userIn(status.user), audiences } };
    } catch (error) {
      throw new CredentialError(messageOf(error).replaceAll(token, '[token]'));
    }
  }

  return {
    async authenticate(token, asked) {
      const key = createHash('sha256')
        .update(JSON.stringify([token, asked]))
        .digest('base64');
      const { found } = await verdicts.obtain(
        key,
        () => ask(token, asked),
        () => cacheMs,
      );
      return found;
    },
  };
}
