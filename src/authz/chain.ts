import type { Access, Authorizer, Decision } from '../contracts/authorizer.ts';
import type { Context } from '../contracts/context.ts';
import { MASTERS, type User } from '../contracts/user.ts';
import type { Eventually } from '../machinery/object.ts';

const ALLOWED: Decision = { verdict: 'allow', reason: '' };
const UNDECIDED: Decision = { verdict: 'none', reason: '' };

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
  function from(index: number, user: User, access: Access, sofar: Decision, context?: Context): Eventually<Decision> {
    const authorizer = authorizers[index];
    if (!authorizer) return sofar;
    const next = (decision: Decision): Eventually<Decision> => {
      if (decision.verdict !== 'none') return decision;
      const reason =
        sofar.reason && decision.reason ? `${sofar.reason}\n${decision.reason}` : sofar.reason || decision.reason;
      return from(index + 1, user, access, { verdict: 'none', reason, error: sofar.error ?? decision.error }, context);
    };
    const decision = authorizer.authorize(user, access, context);
    return decision instanceof Promise ? decision.then(next) : next(decision);
  }
  return {
    authorize: (user, access, context) =>
      user.groups.includes(MASTERS) ? ALLOWED : from(0, user, access, UNDECIDED, context),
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
