import type { AdmissionRequest } from '../../contracts/admission.ts';
import { deepCopy } from '../../machinery/json/value.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { applyPatch, isCurrent } from './apply-patch.ts';
import type { Dispatcher, DispatchParts } from './parts.ts';
import { type Subject, subjectsOf } from './subject.ts';
import type { Webhook } from './webhook.ts';
import { annotateMutation, annotatePatch, turnOf } from './webhook-annotations.ts';
import { Webhooks } from './webhooks.ts';

/** What the first round over a request leaves for the second. */
interface History {
  /** The ids of the webhooks that want to see later changes, and have been called. */
  readonly called: Set<string>;
  /** Those of them after which the object has changed. */
  readonly outdated: Set<string>;
  output?: KubeObject;
}

const idOf = ({ configuration, name }: Webhook): string => `${configuration}/${name}`;

/** Calls them one after another. After any change there is a second round, and never a third. */
export function mutatingWebhooks(parts: DispatchParts): Dispatcher {
  const webhooks = new Webhooks(parts, 'mutating');
  const histories = new WeakMap<AdmissionRequest, History>();

  /** Resolves to the object, if the webhook has changed it. */
  async function mutate(hook: Webhook, subject: Subject, turn: string): Promise<KubeObject | undefined> {
    const { request } = subject;
    let changed: KubeObject | undefined;
    try {
      const operations = await webhooks.call(hook, subject, turn);
      if (operations.length === 0) return undefined;
      changed = await applyPatch(parts, hook.name, subject, operations);
      annotatePatch(request, hook, turn, operations);
      if (changed && (await isCurrent(changed, request))) changed = undefined;
      return changed;
    } finally {
      annotateMutation(request, hook, turn, changed !== undefined);
    }
  }

  async function round(hooks: readonly Webhook[], request: AdmissionRequest): Promise<void> {
    const earlier = histories.get(request);
    const history: History = earlier ?? { called: new Set(), outdated: new Set() };
    const noteChange = (): void => {
      for (const id of history.called) history.outdated.add(id);
      history.called.clear();
    };
    if (earlier && earlier.called.size > 0 && !(await isCurrent(earlier.output, request))) noteChange();

    let subjectIn = subjectsOf(parts, request);
    for (const hook of hooks) {
      // A match condition can refuse the changed object, even if its webhook is not called again.
      const subject = await webhooks.select(hook, request, subjectIn);
      if (!subject || (earlier && !earlier.outdated.has(idOf(hook)))) continue;
      const changed = await mutate(hook, subject, turnOf(earlier ? 1 : 0, hook.index));
      if (changed) {
        request.object = changed;
        request.reinvoke = true;
        subjectIn = subjectsOf(parts, request);
        noteChange();
      }
      if (hook.reinvocationPolicy === 'IfNeeded') history.called.add(idOf(hook));
    }
    if (earlier || !request.reinvoke) return;
    // The built-in plugins change the object in place.
    if (history.called.size > 0) history.output = deepCopy(request.object);
    histories.set(request, history);
  }

  return (request) => {
    const hooks = webhooks.concerning(request);
    return hooks.length > 0 ? round(hooks, request) : undefined;
  };
}
