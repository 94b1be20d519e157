import type { ValidatingAdmissionPolicyBinding as Binding } from '#catalog/types/admissionregistration.v1.ts';
import type { Environment } from '../../contracts/environment.ts';
import { counter, type Family, histogram, type MetricSource, metricSources } from '../../observability/metrics.ts';
import { OUT_OF_BUDGET } from './evaluation.ts';
import { REGISTRATION } from './parts.ts';
import type { Failure } from './policy-rules.ts';
import { staticObjects } from './static-objects.ts';

const PREFIX = 'apiserver_validating_admission_policy_check';
const BINDINGS = 'validatingadmissionpolicybindings';

/** As kube-apiserver does, it goes by the message, and so takes a validation that is merely false for invalid. */
function errorTypeOf({ message }: Failure): string {
  if (message.startsWith('compilation')) return 'compile_error';
  return message === OUT_OF_BUDGET ? 'out_of_budget' : 'invalid_error';
}

/** Checks that pass are not counted. */
class PolicyMetrics implements MetricSource {
  private readonly total = counter(`${PREFIX}_total`, 'Failed checks of policies, by what was done about them.');
  private readonly duration = histogram(
    `${PREFIX}_duration_seconds`,
    'Time of the expressions of policies that failed.',
    [0.0000005, 0.001, 0.01, 0.1, 1],
  );

  constructor(private readonly env: Environment) {}

  record({ metadata, spec }: Binding, failure: Failure): void {
    const actions = failure.isIgnored ? ['Allow'] : failure.alwaysDenies ? ['Deny'] : spec.validationActions;
    for (const action of actions ?? []) {
      const labels = {
        policy: spec.policyName ?? '',
        policy_binding: metadata.name ?? '',
        error_type: errorTypeOf(failure),
        enforcement_action: action.toLowerCase(),
      };
      this.total.with(labels).value++;
      this.duration.with(labels).observe((failure.milliseconds ?? 0) / 1000);
    }
  }

  families(): Family[] {
    return [this.total, this.duration];
  }

  /** Series last only as long as their binding. */
  forget(): void {
    const sources = [
      this.env.views.of<Binding>(REGISTRATION, BINDINGS),
      this.env.once(staticObjects).of<Binding>(BINDINGS),
    ];
    const policies = new Map(
      sources.flatMap((source) => source.list()).map(({ metadata, spec }) => [metadata.name, spec.policyName]),
    );
    for (const family of this.families())
      family.forget(({ policy, policy_binding }) => policies.get(policy_binding) !== policy);
  }
}

/** For `env.once`. */
export function policyMetrics(env: Environment): PolicyMetrics {
  const metrics = new PolicyMetrics(env);
  env.once(metricSources).add(metrics);
  return metrics;
}
