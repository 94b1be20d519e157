import type { Environment } from '../../contracts/environment.ts';
import { StatusError } from '../../machinery/errors/status-error.ts';
import { counter, type Family, histogram, type MetricSource, metricSources } from '../../observability/metrics.ts';
import { WebhookError } from '../../webhooks/caller.ts';

const PREFIX = 'apiserver_admission_webhook';

export interface WebhookCall {
  readonly name: string;
  readonly type: 'admit' | 'validating';
  readonly operation: string;
  readonly milliseconds: number;
  /** Absent if the webhook allowed the request. */
  readonly error: unknown;
  readonly failsOpen: boolean;
}

class WebhookMetrics implements MetricSource {
  private readonly duration = histogram(
    `${PREFIX}_admission_duration_seconds`,
    'Time of calls to admission webhooks.',
    [0.005, 0.025, 0.1, 0.5, 1, 2.5, 10, 25],
  );
  private readonly requests = counter(`${PREFIX}_request_total`, 'Calls to admission webhooks.');
  private readonly rejections = counter(`${PREFIX}_rejection_count`, 'Requests that a webhook refused or failed.');
  private readonly failedOpen = counter(`${PREFIX}_fail_open_count`, 'Failed calls that were ignored.');

  record({ name, type, operation, milliseconds, error, failsOpen }: WebhookCall): void {
    const hasFailed = error instanceof WebhookError;
    const isRejected = error !== undefined && !(hasFailed && failsOpen);
    const code = String(hasFailed || error instanceof StatusError ? Math.min(error.code, 600) : error ? 0 : 200);
    const labels = { name, type, operation, rejected: String(isRejected) };
    this.duration.with(labels).observe(milliseconds / 1000);
    this.requests.with({ ...labels, code }).value++;
    if (hasFailed && failsOpen) this.failedOpen.with({ name, type }).value++;
    if (!isRejected) return;
    const cause = hasFailed
      ? 'calling_webhook_error'
      : error instanceof StatusError
        ? 'no_error'
        : 'apiserver_internal_error';
    this.rejections.with({ name, type, operation, error_type: cause, rejection_code: code }).value++;
  }

  families(): Family[] {
    return [this.duration, this.requests, this.rejections, this.failedOpen];
  }
}

/** For `env.once`. */
export function webhookMetrics(env: Environment): WebhookMetrics {
  const metrics = new WebhookMetrics();
  env.once(metricSources).add(metrics);
  return metrics;
}
