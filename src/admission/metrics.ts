import type { Operation } from '../contracts/admission.ts';
import type { Environment } from '../contracts/environment.ts';
import {
  type Family,
  type Histogram,
  histogram,
  type Labels,
  type MetricSource,
  metricSources,
} from '../observability/metrics.ts';

const BUCKETS = [0.005, 0.025, 0.1, 0.5, 1, 2.5];

export type StageType = 'admit' | 'validate';

/** The series of a stage, or of one plugin in it. */
export class Times {
  private readonly ofAllowed = new Map<Operation, Histogram>();

  constructor(
    private readonly family: Family<Histogram>,
    private readonly labels: Labels,
  ) {}

  allowed(operation: Operation, milliseconds: number): void {
    let series = this.ofAllowed.get(operation);
    if (!series) {
      series = this.family.with({ ...this.labels, operation, rejected: 'false' });
      this.ofAllowed.set(operation, series);
    }
    series.observe(milliseconds / 1000);
  }

  rejected(operation: Operation, milliseconds: number): void {
    this.family.with({ ...this.labels, operation, rejected: 'true' }).observe(milliseconds / 1000);
  }
}

class AdmissionMetrics implements MetricSource {
  private readonly stages = histogram(
    'apiserver_admission_step_admission_duration_seconds',
    'Time of all mutating or all validating admission of a request.',
    BUCKETS,
  );
  private readonly plugins = histogram(
    'apiserver_admission_controller_admission_duration_seconds',
    'Time of an admission plugin, for the requests that concern it.',
    BUCKETS,
  );

  ofStage(type: StageType): Times {
    return new Times(this.stages, { type });
  }

  ofPlugin(name: string, type: StageType): Times {
    return new Times(this.plugins, { name, type });
  }

  families(): Family[] {
    return [this.stages, this.plugins];
  }
}

/** For `env.once`. */
export function admissionMetrics(env: Environment): AdmissionMetrics {
  const metrics = new AdmissionMetrics();
  env.once(metricSources).add(metrics);
  return metrics;
}
