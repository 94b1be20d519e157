import { expect, test } from 'vitest';
import { EtcdMetrics } from './etcd-metrics.ts';
import { counter, histogram } from './metrics.ts';

const lines = (...families) => families.flatMap((family) => [...family.expose()].join('').trimEnd().split('\n'));

test('buckets add up, and include their bound', () => {
  const family = histogram('h', 'Help.', [0.0000005, 1, 2_592_000]);
  for (const value of [1, 2, 3e6]) family.with().observe(value);
  expect(lines(family)).toEqual([
    '# HELP h Help.',
    '# TYPE h histogram',
    'h_bucket{le="5e-07"} 0',
    'h_bucket{le="1"} 1',
    'h_bucket{le="2.592e+06"} 2',
    'h_bucket{le="+Inf"} 3',
    'h_sum 3000003',
    'h_count 3',
  ]);
});

test('labels are escaped, and their order does not matter', () => {
  const family = counter('c', 'Help.');
  family.with({ b: '"\\\n', a: '' }).value++;
  family.with({ a: '', b: '"\\\n' }).value++;
  expect(lines(family).slice(2)).toEqual(['c{a="",b="\\"\\\\\\n"} 2']);
});

test('calls to etcd are timed in seconds, and failures counted', () => {
  const etcd = new EtcdMetrics();
  const record = etcd.calls('create', '', 'pods');
  record(500);
  record(250, true);
  const labels = '{group="",operation="create",resource="pods"}';
  expect(lines(...etcd.families())).toEqual(
    expect.arrayContaining([`etcd_request_duration_seconds_sum${labels} 0.75`, `etcd_request_errors_total${labels} 1`]),
  );
});
