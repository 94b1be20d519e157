import { createHash } from 'node:crypto';
import type { Access, Authorizer, Decision, Requirement } from '../contracts/authorizer.ts';
import type { User } from '../contracts/user.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import { isObject, type JsonObject } from '../machinery/json/value.ts';
import { asJson } from '../machinery/object.ts';
import type { Logger } from '../observability/log.ts';
import { ExpiringCache } from '../webhooks/expiring-cache.ts';
import type { ReviewClient } from '../webhooks/review-client.ts';

export interface WebhookSettings {
  readonly version: string;
  /** For how long an answer is remembered if it allows, and if it does not. */
  readonly allowedMs: number;
  readonly refusedMs: number;
  readonly onFailure: 'none' | 'deny';
  /** Whether to ask about the spec of a SubjectAccessReview. It may throw, which is a failure. */
  matches?(spec: JsonObject): boolean;
}

/** A review has no operators for `<` and `>`. Leaving those terms out asks for more. */
function selectorOf(all: readonly Requirement[] = []): object | undefined {
  const requirements = all
    .filter(({ operator }) => operator !== 'Gt' && operator !== 'Lt')
    .map(({ key, operator, values }) => (values.length > 0 ? { key, operator, values } : { key, operator }));
  return requirements.length > 0 ? { requirements } : undefined;
}

function specOf({ name: user, uid = '', groups, extra }: User, access: Access): JsonObject {
  const { isResource, path, verb, namespace, group, version, resource, subresource, name } = access;
  const [fieldSelector, labelSelector] = [access.fieldSelector, access.labelSelector].map(selectorOf);
  const attributes = isResource
    ? {
        resourceAttributes: {
          namespace,
          verb,
          group,
          version,
          resource,
          subresource,
          name,
          fieldSelector,
          labelSelector,
        },
      }
    : { nonResourceAttributes: { path, verb } };
  return asJson({ ...attributes, user, groups, extra: extra ?? {}, uid });
}

const withoutEmpty = (object: object): object =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => value && Object.keys(value).length > 0));

/** Match conditions see every field, and a webhook only those that are not empty. */
function onTheWire({ resourceAttributes, groups, ...rest }: JsonObject, version: string): object {
  return withoutEmpty({
    resourceAttributes: isObject(resourceAttributes) && withoutEmpty(resourceAttributes),
    ...rest,
    [version === 'v1beta1' ? 'group' : 'groups']: groups,
  });
}

function decisionIn({ allowed, denied, reason }: JsonObject): Decision {
  const verdict = denied ? 'deny' : allowed === true ? 'allow' : 'none';
  return { verdict, reason: typeof reason === 'string' ? reason : '' };
}

export function webhookAuthorizer(reviews: ReviewClient, settings: WebhookSettings, log: Logger): Authorizer {
  const { version, allowedMs, refusedMs, onFailure, matches } = settings;
  const apiVersion = `authorization.k8s.io/${version}`;
  const decisions = new ExpiringCache<Decision>();

  function failed(cause: unknown): Decision {
    const error = messageOf(cause);
    log.error('Failed to make webhook authorizer request', { err: error });
    return { verdict: onFailure, reason: '', error };
  }

  return {
    authorize(user, access, context) {
      const spec = specOf(user, access);
      try {
        if (matches && !matches(spec)) return { verdict: 'none', reason: '' };
      } catch (error) {
        return failed(error);
      }
      // A digest, so that long names cannot make the cache large.
      const key = createHash('sha256').update(JSON.stringify(spec)).digest('base64');
      const decision = decisions.obtain(
        key,
        (signal) =>
          reviews
            .statusOf({ kind: 'SubjectAccessReview', apiVersion, spec: onTheWire(spec, version) }, signal)
            .then(decisionIn),
        ({ verdict }) => (verdict === 'allow' ? allowedMs : refusedMs),
        context,
      );
      if (!(decision instanceof Promise)) return decision;
      return decision.catch((error: unknown) => {
        context?.throwIfCancelled();
        return failed(error);
      });
    },
    rulesOf: () => ({
      rules: [],
      problems: ['webhook authorizer does not support user rule resolution'],
      incomplete: true,
    }),
  };
}
