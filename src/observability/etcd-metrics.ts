import { counter, type Family, histogram, type MetricSource, REQUEST_BUCKETS } from './metrics.ts';

/** The calls of one kind. Keep it, since finding it is slow. */
export type EtcdCalls = (milliseconds: number, hasFailed?: boolean) => void;

export class EtcdMetrics implements MetricSource {
  private readonly duration = histogram('etcd_request_duration_seconds', 'Time of calls to etcd.', REQUEST_BUCKETS);
  private readonly total = counter('etcd_requests_total', 'Calls to etcd.');
  private readonly errors = counter('etcd_request_errors_total', 'Calls to etcd that failed.');

  /** `operation` is one of upstream's, such as `create`, `update`, `delete`, `get` and `list`. */
  calls(operation: string, group: string, resource: string): EtcdCalls {
    const labels = { operation, group, resource };
    const [duration, total] = [this.duration.with(labels), this.total.with(labels)];
    return (milliseconds, hasFailed) => {
      duration.observe(milliseconds / 1000);
      total.value++;
      if (hasFailed) this.errors.with(labels).value++;
    };
  }

  families(): Family[] {
    return [this.duration, this.total, this.errors];
  }
}
