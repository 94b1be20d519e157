import type {
  ValidatingAdmissionPolicyBinding as Binding,
  ValidatingAdmissionPolicy as Policy,
} from '#catalog/types/admissionregistration.v1.ts';
import type { Namespace } from '#catalog/types/core.v1.ts';
import type { AdmissionRequest } from '../../contracts/admission.ts';
import { StatusError } from '../../machinery/errors/status-error.ts';
import { stringifyStruct } from '../../machinery/json/stringify.ts';
import type { Json } from '../../machinery/json/value.ts';
import { asJson } from '../../machinery/object.ts';
import { inTurns } from '../../turns/in-turns.ts';
import { refusal } from '../plugin.ts';
import { type Bound, boundPolicies } from './bound-policies.ts';
import { asker } from './evaluation.ts';
import { Matcher, namespaceOf } from './matching.ts';
import { parametersOf, resourceOfKind } from './parameters.ts';
import { type Dispatcher, type DispatchParts, REGISTRATION } from './parts.ts';
import { policyMetrics } from './policy-metrics.ts';
import { compilePolicy, type Failure, type PolicyCheck } from './policy-rules.ts';
import { subjectsOf } from './subject.ts';

const CODES: ReadonlyMap<string, number> = new Map([
  ['Forbidden', 403],
  ['RequestEntityTooLarge', 413],
]);

const FAILURE_ANNOTATION = 'validation.policy.admission.k8s.io/validation_failure';

export function validatingPolicies(parts: DispatchParts): Dispatcher {
  const { env } = parts;
  const matcher = new Matcher(parts);
  const metrics = env.once(policyMetrics);
  const judges = new WeakMap<Policy, PolicyCheck>();

  const concerning = boundPolicies<Policy, Binding>(env, REGISTRATION, 'validating', matcher);
  const mostAudited = env.features.has('AuditEveryPolicyFailure') ? 50 : 1;

  async function enforce(all: readonly Bound<Policy, Binding>[], request: AdmissionRequest): Promise<void> {
    const subjectIn = subjectsOf(parts, request);
    const ask = asker(env.authorizer, request.context);
    let denial: StatusError | undefined;
    let judged = 0;
    const audited: string[] = [];
    const deny = (policy: Policy, binding: Binding | undefined, failure: Failure): void => {
      denial ??= denialOf(request, `${describe(policy, binding)} denied request: ${failure.message}`, failure.reason);
    };
    /** Resolves to `undefined` if `prepare` fails, and leaves that to the policy's failure policy. */
    async function configured<T>(
      policy: Policy,
      binding: Binding | undefined,
      prepare: () => Promise<T>,
    ): Promise<T | undefined> {
      try {
        return await prepare();
      } catch (error) {
        if (!(error instanceof StatusError)) throw error;
        const message = `failed to configure ${binding ? 'binding' : 'policy'}: ${error.message}`;
        if (policy.spec.failurePolicy !== 'Ignore') deny(policy, binding, { message });
        return undefined;
      }
    }

    for (const { policy, bindings } of all) {
      const { matchConstraints = {}, paramKind } = policy.spec;
      const matched = await configured(policy, undefined, async () => {
        const apiVersion = matcher.match(matchConstraints, request);
        return apiVersion && { apiVersion, source: paramKind && resourceOfKind(parts.resources, paramKind) };
      });
      if (!matched) continue;
      const { apiVersion, source } = matched;
      const judge = judges.get(policy) ?? (await inTurns(request.context, compilePolicy(env, policy.spec)));
      judges.set(policy, judge);
      // Each binding and each parameter may give a key another value.
      const values = new Map<string, Set<string>>();
      const annotate = (key: string, value: string): void =>
        void values.set(key, (values.get(key) ?? new Set()).add(value));

      for (const binding of bindings) {
        const { matchResources = {}, paramRef, validationActions: actions = [] } = binding.spec;
        const given = await configured(policy, binding, async () => {
          if (!matcher.match(matchResources, request)) return undefined;
          const parameters =
            source && paramRef ? await parametersOf(source, paramRef, namespaceOf(request), request.context) : [null];
          return parameters.length > 0 ? { parameters, subject: await subjectIn(apiVersion) } : undefined;
        });
        if (!given) continue;
        const namespace = request.namespace ? visiblePart(matcher.namespace(request.namespace)) : null;
        for (const params of given.parameters) {
          // There can be any number of policies, bindings and parameters, each with a budget of its own.
          if (judged++ > 0) await request.context.pace.pause();
          for (const failure of await judge({ subject: given.subject, ask, params, namespace }, annotate)) {
            metrics.record(binding, failure);
            if (failure.isIgnored) continue;
            if (actions.includes('Audit') && !failure.alwaysDenies && audited.length < mostAudited)
              audited.push(stringifyStruct(asJson(auditRecord(policy, binding, failure))));
            if (failure.alwaysDenies || actions.includes('Deny')) deny(policy, binding, failure);
            else if (actions.includes('Warn'))
              request.warn(`Validation failed for ${describe(policy, binding)}: ${failure.message}`);
          }
        }
      }
      for (const [key, each] of values) request.annotate?.(`${policy.metadata.name}/${key}`, [...each].join(', '));
    }
    if (audited.length > 0) request.annotate?.(FAILURE_ANNOTATION, `[${audited.join()}]`);
    if (denial) throw denial;
  }

  return (request) => {
    const all = concerning(request);
    return all.length > 0 ? enforce(all, request) : undefined;
  };
}

const describe = (policy: Policy, binding: Binding | undefined): string =>
  `ValidatingAdmissionPolicy '${policy.metadata.name}'${binding ? ` with binding '${binding.metadata.name}'` : ''}`;

const auditRecord = (policy: Policy, binding: Binding, { message, index = 0 }: Failure): object => ({
  message,
  policy: policy.metadata.name,
  binding: binding.metadata.name,
  expressionIndex: index,
  validationActions: binding.spec.validationActions,
});

function denialOf(request: AdmissionRequest, why: string, reason = 'Invalid'): StatusError {
  const { message, details } = refusal(request, why, [{ message: why }]);
  return new StatusError(CODES.get(reason) ?? 422, reason, message, details);
}

const visiblePart = ({ metadata, spec, status }: Namespace): Json =>
  asJson({ metadata: { ...metadata, managedFields: undefined, ownerReferences: undefined }, spec, status });
