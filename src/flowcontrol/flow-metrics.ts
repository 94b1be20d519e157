import { counter, type Family, gauge, type Histogram, histogram, type Scalar } from '../observability/metrics.ts';
import type { PriorityLevel } from './priority-level.ts';

const PREFIX = 'apiserver_flowcontrol';
const BUCKETS = [0, 0.005, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30];

export type Refusal = 'queue-full' | 'concurrency-limit' | 'time-out' | 'cancelled';

/** The series of one flow schema. */
export interface FlowSeries {
  readonly dispatched: Scalar;
  readonly queued: Scalar;
  readonly executing: Scalar;
  readonly seats: Scalar;
  readonly wait: Histogram;
  readonly execution: Histogram;
  refused(reason: Refusal, waitedMs: number): void;
}

export class FlowMetrics {
  private readonly all = {
    dispatched: counter(`${PREFIX}_dispatched_requests_total`, 'Requests that were given seats.'),
    rejected: counter(`${PREFIX}_rejected_requests_total`, 'Requests that were refused, by reason.'),
    queued: gauge(`${PREFIX}_current_inqueue_requests`, 'Requests that wait for seats.'),
    executing: gauge(`${PREFIX}_current_executing_requests`, 'Requests that hold seats.'),
    seats: gauge(`${PREFIX}_current_executing_seats`, 'Seats that are held.'),
    wait: histogram(`${PREFIX}_request_wait_duration_seconds`, 'Time spent waiting for seats.', BUCKETS),
    execution: histogram(`${PREFIX}_request_execution_seconds`, 'Time for which seats were held.', BUCKETS),
  };

  seriesOf(schema: string, level: string): FlowSeries {
    const { all } = this;
    const labels = { flow_schema: schema, priority_level: level };
    return {
      dispatched: all.dispatched.with(labels),
      queued: all.queued.with(labels),
      executing: all.executing.with(labels),
      seats: all.seats.with(labels),
      wait: all.wait.with({ ...labels, execute: 'true' }),
      execution: all.execution.with({ ...labels, type: 'regular' }),
      refused(reason, waitedMs) {
        all.rejected.with({ ...labels, reason }).value++;
        if (waitedMs > 0) all.wait.with({ ...labels, execute: 'false' }).observe(waitedMs / 1000);
      },
    };
  }

  families(levels: readonly PriorityLevel[]): Family[] {
    const limits = (['nominal', 'lower', 'upper', 'current'] as const).map((kind) => {
      const family = gauge(`${PREFIX}_${kind}_limit_seats`, 'The seats of a priority level.');
      for (const { name, bounds, seatLimit } of levels)
        family.with({ priority_level: name }).value = kind === 'current' ? seatLimit : bounds[kind];
      return family;
    });
    const thread = counter(
      'keelson_contended_thread_seconds_total',
      'Time on the thread of work that had to take turns.',
    );
    for (const { name, share } of levels) thread.with({ priority_level: name }).value = share.spentMs / 1000;
    return [...Object.values(this.all), ...limits, thread];
  }
}
