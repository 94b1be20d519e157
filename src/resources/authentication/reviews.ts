import type { SelfSubjectReview, TokenReview, TokenReviewStatus, UserInfo } from '#catalog/types/authentication.v1.ts';
import type { Environment } from '../../contracts/environment.ts';
import { CredentialError } from '../../contracts/tokens.ts';
import type { User } from '../../contracts/user.ts';
import { badRequest } from '../../machinery/errors/status-error.ts';
import { now } from '../../machinery/time.ts';
import { defineResource } from '../../registry/definition.ts';

const API_VERSION = 'authentication.k8s.io/v1';
const INVALID = 'invalid bearer token';

const userInfoOf = ({ name, uid, groups, extra }: User): UserInfo => ({
  username: name || undefined,
  uid: uid || undefined,
  groups: groups.length > 0 ? [...groups] : undefined,
  extra: extra && Object.fromEntries(Object.entries(extra).map(([key, values]) => [key, [...values]])),
});

async function judge({ spec, status }: TokenReview, env: Environment): Promise<TokenReviewStatus> {
  const refusal = (error: string): TokenReviewStatus => ({ user: status.user, audiences: status.audiences, error });
  const asked = spec.audiences?.length ? spec.audiences : env.tokenIssuer.audiences;
  try {
    const found = await env.tokenAuthenticator.authenticate(spec.token ?? '', asked);
    if (!found) return refusal(INVALID);
    return { authenticated: true, user: userInfoOf(found.user), audiences: [...found.audiences] };
  } catch (error) {
    if (!(error instanceof CredentialError)) throw error;
    return refusal(`[${INVALID}, ${error.message}]`);
  }
}

export const tokenReviews = defineResource<TokenReview>(API_VERSION, 'tokenreviews', {
  action: {
    prepare({ spec }) {
      if (!spec.token) throw badRequest('token is required for TokenReview in authentication');
    },
    run: async (review, { env }) => ({ ...review, status: await judge(review, env) }),
  },
});

export const selfSubjectReviews = defineResource<SelfSubjectReview>(API_VERSION, 'selfsubjectreviews', {
  action: {
    run: (_, { user, apiVersion }) => ({
      kind: 'SelfSubjectReview',
      apiVersion,
      metadata: { creationTimestamp: now() },
      status: { userInfo: userInfoOf(user) },
    }),
  },
});
