import {
  counter,
  type Family,
  type Histogram,
  histogram,
  type Labels,
  type MetricSource,
  REQUEST_BUCKETS,
  type Scalar,
} from './metrics.ts';

/** The calls of one kind. Keep it, since finding it is slow. */
export type EtcdCalls = (milliseconds: number, hasFailed?: boolean) => void;

export class EtcdMetrics implements MetricSource {
  private readonly duration = histogram('etcd_request_duration_seconds', 'Time of calls to etcd.', REQUEST_BUCKETS);
  private readonly total = counter('etcd_requests_total', 'Calls to etcd.');
  private readonly errors = counter('etcd_request_errors_total', 'Calls to etcd that failed.');
  private sweeps = 0;

  /** `operation` is one of upstream's, such as `create`, `update`, `delete`, `get` and `list`. */
  calls(operation: string, group: string, resource: string): EtcdCalls {
    const labels = { operation, group, resource };
    const find = (): { duration: Histogram; total: Scalar; sweeps: number } => ({
      duration: this.duration.with(labels),
      total: this.total.with(labels),
      sweeps: this.sweeps,
    });
    let found = find();
    return (milliseconds, hasFailed) => {
      if (found.sweeps !== this.sweeps) found = find();
      found.duration.observe(milliseconds / 1000);
      found.total.value++;
      if (hasFailed) this.errors.with(labels).value++;
    };
  }

  forget(isGone: (labels: Labels) => boolean): void {
    this.sweeps++;
    for (const family of this.families()) family.forget(isGone);
  }

  families(): Family[] {
    return [this.duration, this.total, this.errors];
  }
}
