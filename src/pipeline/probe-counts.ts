import { counter, type Family, type Scalar } from '../observability/metrics.ts';

/** How each health check has answered the probes. */
export class ProbeCounts {
  readonly family: Family<Scalar> = counter('kubernetes_healthchecks_total', 'Results of health checks in probes.');
  private readonly passes = new Map<string, Map<string, Scalar>>();

  record(type: string, name: string, hasPassed: boolean): void {
    (hasPassed ? this.passesOf(type, name) : this.family.with({ name, type, status: 'error' })).value++;
  }

  private passesOf(type: string, name: string): Scalar {
    const ofType = this.passes.get(type) ?? new Map<string, Scalar>();
    const series = ofType.get(name) ?? this.family.with({ name, type, status: 'success' });
    this.passes.set(type, ofType.set(name, series));
    return series;
  }
}
