import type { AdmissionRequest } from '../../contracts/admission.ts';
import type { Dispatcher, DispatchParts } from './parts.ts';
import { type Subject, subjectsOf } from './subject.ts';
import type { Webhook } from './webhook.ts';
import { turnOf } from './webhook-annotations.ts';
import { Webhooks } from './webhooks.ts';

/** Calls them all at once, and waits for all, so that the client gets every warning. */
export function validatingWebhooks(parts: DispatchParts): Dispatcher {
  const webhooks = new Webhooks(parts, 'validating');

  async function callAll(hooks: readonly Webhook[], request: AdmissionRequest): Promise<void> {
    const subjectIn = subjectsOf(parts, request);
    const selected: [Webhook, Subject][] = [];
    for (const hook of hooks) {
      const subject = await webhooks.select(hook, request, subjectIn);
      if (subject) selected.push([hook, subject]);
    }
    const outcomes = await Promise.allSettled(
      selected.map(([hook, subject], index) => webhooks.call(hook, subject, turnOf(0, index))),
    );
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }

  return (request) => {
    const hooks = webhooks.concerning(request);
    return hooks.length > 0 ? callAll(hooks, request) : undefined;
  };
}
