import type {
  MutatingAdmissionPolicyBinding as Binding,
  MutatingAdmissionPolicy as Policy,
} from '#catalog/types/admissionregistration.v1beta1.ts';
import type { AdmissionRequest } from '../../contracts/admission.ts';
import { quote, StatusError } from '../../machinery/errors/status-error.ts';
import { deepCopy, type Json } from '../../machinery/json/value.ts';
import { asJson, asObject, type KubeObject } from '../../machinery/object.ts';
import { inTurns } from '../../turns/in-turns.ts';
import { refusal } from '../plugin.ts';
import { isCurrent } from './apply-patch.ts';
import { type Bound, boundPolicies } from './bound-policies.ts';
import { MutationError } from './built-json.ts';
import { asker } from './evaluation.ts';
import { Matcher, namespaceOf } from './matching.ts';
import { compileMutator, type Mutator } from './mutation-rules.ts';
import { parametersOf, resourceOfKind } from './parameters.ts';
import { type Dispatcher, type DispatchParts, MUTATION } from './parts.ts';
import { subjectsOf } from './subject.ts';

/** A policy with one binding and one parameter. */
interface Invocation {
  readonly policy: Policy;
  readonly binding: Binding;
  readonly params: Json;
  /** In which the policy wants the object. */
  readonly apiVersion: string;
}

interface Failure {
  readonly message: string;
  readonly reason: 'Forbidden' | 'Invalid';
}

/** What the first round over a request leaves for the second. */
interface History {
  /** The ids of the invocations that want to see later changes. */
  readonly called: Set<string>;
  /** If no mutation succeeded: the object as it was. They are then called again only if it has changed. */
  output?: KubeObject;
}

function idOf({ binding, params }: Invocation): string {
  const { namespace = '', name = '' } = params ? asObject(params as Record<string, Json>).metadata : {};
  return `${binding.metadata.name}/${namespace}/${name}`;
}

function failureOf(policy: Policy, binding: Binding | undefined, why: string, reason: Failure['reason']): Failure[] {
  if (policy.spec.failurePolicy === 'Ignore') return [];
  const { name = '' } = policy.metadata;
  const who = binding ? `'${name}' with binding '${binding.metadata.name}'` : quote(name);
  return [{ message: `policy ${who} denied request: ${why}`, reason }];
}

/** Applies them one after another. After any mutation there is a second round, and never a third. */
export function mutatingPolicies(parts: DispatchParts): Dispatcher {
  const { env } = parts;
  const matcher = new Matcher(parts);
  const concerning = boundPolicies<Policy, Binding>(env, MUTATION, 'mutating', matcher);
  const mutators = new WeakMap<Policy, Mutator>();
  const histories = new WeakMap<AdmissionRequest, History>();

  /** Selectors see the object as it is before the round, whatever an earlier policy then adds. */
  async function select(
    all: readonly Bound<Policy, Binding>[],
    request: AdmissionRequest,
    failures: Failure[],
  ): Promise<Invocation[]> {
    const invocations: Invocation[] = [];
    async function configure(policy: Policy, binding: Binding | undefined, work: () => Promise<void>): Promise<void> {
      try {
        await work();
      } catch (error) {
        if (!(error instanceof StatusError)) throw error;
        const why = `failed to configure ${binding ? 'binding' : 'policy'}: ${error.message}`;
        failures.push(...failureOf(policy, binding, why, 'Forbidden'));
      }
    }
    for (const { policy, bindings } of all)
      await configure(policy, undefined, async () => {
        const { matchConstraints = {}, paramKind } = policy.spec;
        const apiVersion = matcher.match(matchConstraints, request);
        if (!apiVersion) return;
        const source = paramKind && resourceOfKind(parts.resources, paramKind);
        for (const binding of bindings)
          await configure(policy, binding, async () => {
            await request.context.pace.pause();
            const { matchResources = {}, paramRef } = binding.spec;
            if (!matcher.match(matchResources, request)) return;
            const parameters =
              source && paramRef ? await parametersOf(source, paramRef, namespaceOf(request), request.context) : [null];
            for (const params of parameters) invocations.push({ policy, binding, params, apiVersion });
          });
      });
    return invocations;
  }

  async function round(all: readonly Bound<Policy, Binding>[], request: AdmissionRequest): Promise<void> {
    const earlier = histories.get(request);
    if (earlier?.output && (await isCurrent(earlier.output, request))) earlier.called.clear();
    const history: History = { called: new Set() };
    const failures: Failure[] = [];
    const ask = asker(env.authorizer, request.context);
    let subjectIn = subjectsOf(parts, request);
    let hasMutated = false;

    for (const invocation of await select(all, request, failures)) {
      const { policy, binding, params, apiVersion } = invocation;
      const fail = (why: string): void => void failures.push(...failureOf(policy, binding, why, 'Invalid'));
      const mutator = mutators.get(policy) ?? (await inTurns(request.context, compileMutator(parts, policy.spec)));
      mutators.set(policy, mutator);
      await request.context.pace.pause();
      const namespace = request.namespace ? asJson(matcher.namespace(request.namespace)) : null;
      const verdict = await mutator.conditions({ subject: await subjectIn(apiVersion), ask, params });
      if (typeof verdict === 'object') fail(verdict.error);
      if (verdict !== true || (earlier && !earlier.called.has(idOf(invocation)))) continue;

      for (const mutate of mutator.mutations) {
        try {
          const changed = await mutate({ subject: await subjectIn(apiVersion), ask, params, namespace });
          hasMutated = true;
          if (!changed) continue;
          request.object = changed;
          subjectIn = subjectsOf(parts, request);
        } catch (error) {
          if (!(error instanceof MutationError)) throw error;
          fail(error.message);
        }
      }
      if (policy.spec.reinvocationPolicy === 'IfNeeded') history.called.add(idOf(invocation));
    }

    const [first] = failures;
    if (first) {
      const causes = failures.map(({ message }) => ({ message }));
      throw new StatusError(403, first.reason, first.message, refusal(request, '', causes).details);
    }
    // Kubernetes counts a mutation that changes nothing, too.
    if (hasMutated) request.reinvoke = true;
    else if (history.called.size > 0) history.output = deepCopy(request.object);
    histories.set(request, history);
  }

  return (request) => {
    const all = request.object ? concerning(request) : [];
    return all.length > 0 ? round(all, request) : undefined;
  };
}
