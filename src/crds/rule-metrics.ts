import { type Family, type Histogram, histogram, type MetricSource } from '../observability/metrics.ts';

const BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];

/** kube-apiserver's metrics for CEL, which cover `x-kubernetes-validations` alone. */
export class RuleMetrics implements MetricSource {
  private readonly all = {
    compilation: histogram(
      'apiserver_cel_compilation_duration_seconds',
      'Time to compile one expression of a CustomResourceDefinition.',
      BUCKETS,
    ),
    evaluation: histogram(
      'apiserver_cel_evaluation_duration_seconds',
      'Time to run the rules of one custom object.',
      BUCKETS,
    ),
  };
  readonly compilation: Histogram = this.all.compilation.with();
  readonly evaluation: Histogram = this.all.evaluation.with();

  families(): Family[] {
    return Object.values(this.all);
  }
}
