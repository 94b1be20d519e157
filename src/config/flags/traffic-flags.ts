import { StartError } from '../../machinery/errors/start-error.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { MAX_TIMER_MS } from '../../machinery/time.ts';
import { DEFAULT_TRAFFIC as DEFAULTS, type TrafficOptions } from '../traffic.ts';
import { boolean, duration, type FlagValues, flagType, integer, list, noEffect, refused, text } from './pflag.ts';

const count = integer(0, 2 ** 31 - 1);

const chance = flagType('float', (value) => {
  if (value.trim() === '' || !(Number(value) >= 0 && Number(value) <= 0.02))
    throw new Error('it must be from 0 to 0.02');
  return Number(value);
});

const LABELS_ARE_BOUNDED = "labels are bounded already, and Prometheus's metric_relabel_configs can drop values";

export const TRAFFIC_FLAGS = {
  'enable-priority-and-fairness': boolean('Queue requests by their flow schemas and priority levels.', 'true'),
  'max-requests-inflight': count(
    'With --max-mutating-requests-inflight, the seats of all priority levels. Without those, the most reads at once, or 0 for any number.',
    String(DEFAULTS.maxReading),
  ),
  'max-mutating-requests-inflight': count('As --max-requests-inflight, for writes.', String(DEFAULTS.maxMutating)),
  'request-timeout': duration(
    'How long a request may take, unless it is long-running.',
    `${DEFAULTS.requestTimeoutMs / 1000}s`,
  ),
  'min-request-timeout': count(
    'A watch that asks for no timeout lasts between this many seconds and twice as many. 0 is as long as it can.',
    String(DEFAULTS.minWatchMs / 1000),
  ),
  'goaway-chance': chance('The fraction of HTTP/2 requests after which the client must connect anew, up to 0.02.', '0'),
  'http2-max-streams-per-connection': count(`The most streams on one connection. 0 is ${DEFAULTS.maxStreams}.`, '0'),
  'cors-allowed-origins': list('Regular expressions for the origins that browsers may call from.', ''),
  'strict-transport-security-directives': list('The directives of a Strict-Transport-Security header.', ''),
  'shutdown-send-retry-after': boolean('While a shutdown waits for requests, answer new ones with 429.', 'false'),

  profiling: boolean('Serve /debug/pprof/profile and /debug/flags/v to those who are authorized.', 'true'),
  'disabled-metrics': list('The names of metrics to leave out.', ''),
  'show-hidden-metrics-for-version': noEffect(text, 'no metric is hidden'),
  'allow-metric-labels': refused(text, LABELS_ARE_BOUNDED, ''),
  'allow-metric-labels-manifest': refused(text, LABELS_ARE_BOUNDED, ''),
};

export function trafficFromFlags(flags: FlagValues<typeof TRAFFIC_FLAGS>): TrafficOptions {
  const traffic: TrafficOptions = {
    priorityAndFairness: flags['enable-priority-and-fairness'],
    maxReading: flags['max-requests-inflight'],
    maxMutating: flags['max-mutating-requests-inflight'],
    requestTimeoutMs: Math.min(flags['request-timeout'], MAX_TIMER_MS),
    minWatchMs: flags['min-request-timeout'] * 1000 || MAX_TIMER_MS,
    goawayChance: flags['goaway-chance'],
    maxStreams: flags['http2-max-streams-per-connection'] || DEFAULTS.maxStreams,
    corsOrigins: flags['cors-allowed-origins'],
    strictTransportSecurity: flags['strict-transport-security-directives'],
    retryAfterOnShutdown: flags['shutdown-send-retry-after'],
    profiling: flags.profiling,
    disabledMetrics: flags['disabled-metrics'],
  };
  if (traffic.priorityAndFairness && traffic.maxReading + traffic.maxMutating === 0)
    throw new StartError('--max-requests-inflight and --max-mutating-requests-inflight must not both be 0');
  if (traffic.requestTimeoutMs === 0) throw new StartError('--request-timeout must be more than 0');
  const invalid = traffic.strictTransportSecurity.find(
    (each) => !/^(?:max-age=\d+|includeSubDomains|preload)$/.test(each),
  );
  if (invalid !== undefined) {
    throw new StartError(
      `--strict-transport-security-directives has ${quote(invalid)}, and takes max-age=SECONDS, includeSubDomains and preload`,
    );
  }
  return traffic;
}
