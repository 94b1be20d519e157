import type { Authorizer, Decision } from '../contracts/authorizer.ts';
import { MASTERS } from '../contracts/user.ts';

const ALLOWED: Decision = { verdict: 'allow', reason: '' };

export const alwaysAllow: Authorizer = {
  authorize: () => ALLOWED,
  rulesOf: () => ({
    rules: [
      { verbs: ['*'], apiGroups: ['*'], resources: ['*'] },
      { verbs: ['*'], nonResourceURLs: ['*'] },
    ],
    problems: [],
  }),
};

/** It leaves a later authorizer free to allow, as upstream's does. */
export const alwaysDeny: Authorizer = { authorize: () => ({ verdict: 'none', reason: 'Everything is forbidden.' }) };

/** The first that allows or denies decides. `system:masters` is allowed before any is asked. */
export function authorizerChain(authorizers: readonly Authorizer[]): Authorizer {
  return {
    async authorize(user, access, context) {
      if (user.groups.includes(MASTERS)) return ALLOWED;
      const reasons: string[] = [];
      let error: Decision['error'];
      for (const authorizer of authorizers) {
        const decision = await authorizer.authorize(user, access, context);
        if (decision.verdict !== 'none') return decision;
        if (decision.reason) reasons.push(decision.reason);
        error ??= decision.error;
      }
      return { verdict: 'none', reason: reasons.join('\n'), error };
    },
    rulesOf(user, namespace) {
      const granted = authorizers.flatMap((authorizer) => authorizer.rulesOf?.(user, namespace) ?? []);
      return {
        rules: granted.flatMap(({ rules }) => rules),
        problems: granted.flatMap(({ problems }) => problems),
        incomplete: granted.some(({ incomplete }) => incomplete),
      };
    },
  };
}
