import type { WatchSeries } from '../endpoints/api-request.ts';
import { counter, type Family, histogram, type Labels, REQUEST_BUCKETS } from '../observability/metrics.ts';
import type { Features } from '../releases/features.ts';

const SIZE_BUCKETS = [1, 2, 4, 8, 16, 32, 64, 128].map((kibibytes) => kibibytes * 1024);
const LIST_BUCKETS = [0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1, 2, 4, 6, 8, 10, 15, 20, 30, 45, 60];
const LONGER_LIST_BUCKETS = [...REQUEST_BUCKETS.slice(2), 90, 120, 180, 300];

export interface WatchMetrics {
  readonly families: readonly Family[];
  /** Keep the result. */
  seriesOf(labels: Labels): WatchSeries;
}

export function watchMetrics(features: Features): WatchMetrics {
  const events = counter('apiserver_watch_events_total', 'Events that were sent to watches.');
  const sizes = histogram('apiserver_watch_events_sizes', 'Bytes of the events that were sent.', SIZE_BUCKETS);
  const lists = histogram(
    'apiserver_watch_list_duration_seconds',
    'Time until a watch had been sent all the objects that existed at its start.',
    features.has('WatchListLongerBuckets') ? LONGER_LIST_BUCKETS : LIST_BUCKETS,
  );
  return {
    families: [events, sizes, lists],
    seriesOf({ group = '', version = '', resource = '', scope = '' }) {
      const labels = { group, version, resource };
      const [total, bytes] = [events.with(labels), sizes.with(labels)];
      return {
        sent(length) {
          total.value++;
          bytes.observe(length);
        },
        listed: (milliseconds) => lists.with({ ...labels, scope }).observe(milliseconds / 1000),
      };
    },
  };
}
