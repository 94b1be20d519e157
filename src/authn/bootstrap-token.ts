import { createHash, timingSafeEqual } from 'node:crypto';
import type { Secret } from '#catalog/types/core.v1.ts';
import type { TokenAuthenticator } from '../contracts/tokens.ts';
import { AUTHENTICATED } from '../contracts/user.ts';
import type { View } from '../contracts/views.ts';
import { parseTime } from '../machinery/time.ts';

const TOKEN = /^([a-z0-9]{6})\.([a-z0-9]{16})$/;
const GROUP = /^system:bootstrappers:[a-z0-9:-]{0,255}[a-z0-9]$/;

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** A time that cannot be read has passed. */
function hasPassed(time: string): boolean {
  try {
    return parseTime(time).seconds * 1000 < Date.now();
  } catch {
    return true;
  }
}

/** The tokens with which nodes join, kept as Secrets in kube-system. They are valid for this server alone. */
export function bootstrapTokens(secrets: View<Secret>, serverAudiences: readonly string[]): TokenAuthenticator {
  return {
    authenticate(token, asked) {
      const [, id, given] = TOKEN.exec(token) ?? [];
      const secret = id ? secrets.get(`bootstrap-token-${id}`, 'kube-system') : undefined;
      if (secret?.type !== 'bootstrap.kubernetes.io/token' || secret.metadata.deletionTimestamp) return undefined;
      const read = (key: string): string => Buffer.from(secret.data?.[key] ?? '', 'base64').toString();
      if (!timingSafeEqual(digest(read('token-secret')), digest(given ?? '')) || read('token-id') !== id)
        return undefined;
      if (read('usage-bootstrap-authentication') !== 'true' || (read('expiration') && hasPassed(read('expiration'))))
        return undefined;

      const extraGroups = read('auth-extra-groups') ? read('auth-extra-groups').split(',') : [];
      const audiences = asked.filter((audience) => serverAudiences.includes(audience));
      if (!extraGroups.every((group) => GROUP.test(group)) || audiences.length === 0) return undefined;
      const groups = [...new Set(['system:bootstrappers', ...extraGroups])].sort();
      return { user: { name: `system:bootstrap:${id}`, groups: [...groups, AUTHENTICATED] }, audiences };
    },
  };
}
