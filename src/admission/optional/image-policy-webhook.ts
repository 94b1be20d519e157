import { createHash } from 'node:crypto';
import type { Pod } from '#catalog/types/core.v1.ts';
import { explainFailure } from '../../machinery/errors/foreign-failure.ts';
import { StartError } from '../../machinery/errors/start-error.ts';
import { messageOf, quote } from '../../machinery/errors/status-error.ts';
import { isObject } from '../../machinery/json/value.ts';
import type { Outbound } from '../../net/outbound.ts';
import { ExpiringCache } from '../../webhooks/expiring-cache.ts';
import { withBackoff } from '../../webhooks/retries.ts';
import { type Endpoint, FailureAnswered, mayPass, objectIn, postTo } from '../../webhooks/review-client.ts';
import { on, type Plugin, type RequestFor, refusal } from '../plugin.ts';

const NAME = 'ImagePolicyWebhook';
const REVIEW = { kind: 'ImageReview', apiVersion: 'imagepolicy.k8s.io/v1alpha1' };
const AUDIT_PREFIX = 'imagepolicywebhook.image-policy.k8s.io/';
const TIMEOUT_SECONDS = 30;

export interface ImagePolicy {
  readonly outbound: Outbound;
  readonly endpoint: Endpoint;
  /** How long each kind of answer is remembered. */
  readonly allowedMs: number;
  readonly refusedMs: number;
  readonly firstPauseMs: number;
  /** Whether a pod is let in when the webhook fails. */
  readonly failsOpen: boolean;
}

interface Verdict {
  readonly allowed: boolean;
  readonly reason: string;
  readonly annotations: readonly [string, unknown][];
}

function specOf({ object: { metadata, spec }, namespace, subresource }: RequestFor<Pod>): object {
  const containers = subresource
    ? (spec.ephemeralContainers ?? [])
    : [...(spec.containers ?? []), ...(spec.initContainers ?? [])];
  const annotations = Object.entries(metadata.annotations ?? {}).filter(([key]) =>
    key.includes('.image-policy.k8s.io/'),
  );
  return {
    containers: containers.length > 0 ? containers.map(({ image }) => ({ image })) : undefined,
    annotations: annotations.length > 0 ? Object.fromEntries(annotations) : undefined,
    namespace,
  };
}

async function ask(
  { outbound, endpoint, firstPauseMs }: ImagePolicy,
  body: string,
  cancelled: AbortSignal,
): Promise<Verdict> {
  const url = new URL(endpoint.url);
  url.searchParams.set('timeout', `${TIMEOUT_SECONDS}s`);
  async function attempt(): Promise<Verdict> {
    const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
    const call = { body, signal: AbortSignal.any([timeout, cancelled]), headers: { accept: 'application/json, */*' } };
    const answer = await postTo(outbound, { ...endpoint, url }, call).catch((error: Error) => {
      const why = timeout.aborted ? 'context deadline exceeded' : messageOf(error);
      // Without the password that a URL can hold.
      throw new Error(`Post ${quote(url.origin + url.pathname + url.search)}: ${why}`, { cause: error.cause });
    });
    const { kind, status } = objectIn(answer);
    if (kind && kind !== REVIEW.kind) throw new Error('the answer is not an ImageReview');
    const { allowed, reason, auditAnnotations } = isObject(status) ? status : ({} as Record<string, undefined>);
    return {
      allowed: allowed === true,
      reason: typeof reason === 'string' ? reason : '',
      annotations: isObject(auditAnnotations) ? Object.entries(auditAnnotations) : [],
    };
  }
  return withBackoff(attempt, { firstPauseMs, signal: cancelled, mayPass });
}

const explain = (error: unknown): string =>
  error instanceof FailureAnswered
    ? explainFailure(error.answer.status, error.answer.text.slice(0, 2048).trim()).message
    : messageOf(error);

/** Asks a webhook whether a pod's images may run. */
export const imagePolicyWebhookWith = (policy: ImagePolicy | undefined): Plugin => ({
  name: NAME,
  steps() {
    if (!policy)
      throw new StartError(`the admission plugin ${NAME} needs its webhook in --admission-control-config-file`);
    const verdicts = new ExpiringCache<Verdict>();
    const review = async (request: RequestFor<Pod>): Promise<void> => {
      const body = JSON.stringify({ ...REVIEW, metadata: {}, spec: specOf(request), status: { allowed: false } });
      const { context, timeline } = request;
      const [step, since] = ['Call image policy webhook', performance.now()];
      let verdict: Verdict;
      timeline?.waitsFor(step);
      try {
        verdict = await verdicts.obtain(
          // Annotations can be large.
          createHash('sha256').update(body).digest('base64'),
          (signal) => ask(policy, body, signal),
          ({ allowed }) => (allowed ? policy.allowedMs : policy.refusedMs),
          context,
        );
      } catch (error) {
        context.throwIfCancelled();
        if (!policy.failsOpen) throw refusal(request, explain(error));
        return request.annotate?.(`${AUDIT_PREFIX}failed-open`, 'true');
      } finally {
        timeline?.waited(step, since);
      }
      for (const [key, value] of verdict.annotations)
        if (typeof value === 'string') request.annotate?.(AUDIT_PREFIX + key, value);
      if (verdict.allowed) return;
      throw refusal(
        request,
        verdict.reason
          ? `image policy webhook backend denied one or more images: ${verdict.reason}`
          : 'one or more images rejected by webhook backend',
      );
    };
    return { validate: [on<Pod>(['CREATE', 'UPDATE'], ['pods', 'pods/ephemeralcontainers'], review)] };
  },
});

export const imagePolicyWebhook: Plugin = imagePolicyWebhookWith(undefined);
