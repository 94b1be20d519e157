// What mutating and validating webhooks share: which of them a request reaches, and what a failed call means.

import type { MutatingWebhookConfiguration } from '#catalog/types/admissionregistration.v1.ts';
import type { AdmissionRequest } from '../../contracts/admission.ts';
import { badRequest, forbidden, internalError, quote } from '../../machinery/errors/status-error.ts';
import type { Json } from '../../machinery/json/value.ts';
import { inTurns } from '../../turns/in-turns.ts';
import { WebhookError } from '../../webhooks/caller.ts';
import type { Conditions } from './evaluation.ts';
import { configuresAdmission, isReview } from './exemptions.ts';
import { Matcher, shortlist } from './matching.ts';
import { type DispatchParts, REGISTRATION } from './parts.ts';
import { review } from './review.ts';
import { type Listed, staticObjects } from './static-objects.ts';
import type { Subject } from './subject.ts';
import type { Webhook } from './webhook.ts';
import { annotateOutdatedCertificate } from './webhook-annotations.ts';
import { webhookMetrics } from './webhook-metrics.ts';

export class Webhooks {
  /** Those whose rules cover a request, in order of their configurations' names. Those from files come first. */
  readonly concerning: (request: AdmissionRequest) => readonly Webhook[];
  private readonly matcher: Matcher;
  private readonly conditions = new WeakMap<Webhook, Conditions>();

  constructor(
    private readonly parts: DispatchParts,
    private readonly type: 'mutating' | 'validating',
  ) {
    const { env } = parts;
    const resource = `${type}webhookconfigurations`;
    const view = env.views.of<MutatingWebhookConfiguration>(REGISTRATION, resource);
    const files = env.once(staticObjects).of<MutatingWebhookConfiguration>(resource);
    const hooksOf = (source: Listed<MutatingWebhookConfiguration>): Omit<Webhook, 'index'>[] =>
      source
        .list()
        .flatMap(({ metadata: { name = '' }, webhooks = [] }) =>
          webhooks.map((hook) => ({ ...hook, configuration: name, isStatic: source === files })),
        );
    const sparesReviews = env.features.has('ExcludeAdmissionWebhookVirtualResources');
    this.matcher = new Matcher(parts);
    this.concerning = shortlist(
      [files, view],
      () => [...hooksOf(files), ...hooksOf(view)].map((hook, index) => ({ ...hook, index })),
      ({ rules = [], matchPolicy, isStatic }, request) =>
        (isStatic || !configuresAdmission(request.resource)) &&
        !(sparesReviews && isReview(request.resource)) &&
        this.matcher.versionFor(rules, matchPolicy, request) !== undefined,
    );
  }

  /** What to send to one of those, unless its selectors or conditions leave the request out. */
  async select(
    hook: Webhook,
    request: AdmissionRequest,
    subjectIn: (apiVersion: string) => Promise<Subject>,
  ): Promise<Subject | undefined> {
    const apiVersion = this.matcher.match({ ...hook, resourceRules: hook.rules }, request);
    if (!apiVersion) return undefined;
    const subject = await subjectIn(apiVersion);
    if (!hook.matchConditions?.length) return subject;

    const { env } = this.parts;
    const { asker, compileConditions } = await import('./evaluation.ts');
    const conditions =
      this.conditions.get(hook) ??
      (await inTurns(request.context, compileConditions(env, hook.matchConditions, { hasAuthorizer: true })));
    this.conditions.set(hook, conditions);
    const verdict = await conditions({ subject, ask: asker(env.authorizer, request.context) });
    if (typeof verdict === 'object' && hook.failurePolicy !== 'Ignore')
      throw forbidden(request.resource, request.name, verdict.error);
    return verdict === true ? subject : undefined;
  }

  /** Resolves to the operations of the webhook's patch, and rejects if the request is refused. */
  async call(hook: Webhook, subject: Subject, turn: string): Promise<Json[]> {
    const { request } = subject;
    if (request.dryRun && hook.sideEffects !== 'None' && hook.sideEffects !== 'NoneOnDryRun')
      throw badRequest(`admission webhook ${quote(hook.name)} does not support dry run`);
    request.context.throwIfCancelled();
    try {
      return await this.measuredReview(hook, subject);
    } catch (error) {
      if (!(error instanceof WebhookError)) throw error;
      // Otherwise a client could get past a webhook that fails open by asking for a short timeout.
      request.context.throwIfCancelled();
      annotateOutdatedCertificate(request, hook, error.message);
      const failure = `failed calling webhook ${quote(hook.name)}: ${error.message}`;
      const isOpen = hook.failurePolicy === 'Ignore';
      this.parts.log.warn(`Failed calling webhook, failing ${isOpen ? 'open' : 'closed'} ${hook.name}: ${failure}`);
      if (!isOpen) throw internalError(failure);
      const stage = this.type === 'mutating' ? 'mutation' : 'validating';
      request.annotate?.(`failed-open.${stage}.webhook.admission.k8s.io/${turn}`, hook.name);
      return [];
    }
  }

  private async measuredReview(hook: Webhook, subject: Subject): Promise<Json[]> {
    const { operation, timeline } = subject.request;
    const { name, failurePolicy } = hook;
    const isMutating = this.type === 'mutating';
    const step = `Call ${this.type} webhook ${name}`;
    timeline?.waitsFor(step);
    const since = performance.now();
    let error: unknown;
    try {
      return await review(this.parts, hook, subject, isMutating);
    } catch (thrown) {
      error = thrown;
      throw thrown;
    } finally {
      timeline?.waited(step, since);
      const call = { name, operation, error, failsOpen: failurePolicy === 'Ignore' };
      this.parts.env
        .once(webhookMetrics)
        .record({ ...call, type: isMutating ? 'admit' : 'validating', milliseconds: performance.now() - since });
    }
  }
}
