import type { Delivery } from '../../audit/queue.ts';
import { StartError } from '../../machinery/errors/start-error.ts';
import type { Logger } from '../../observability/log.ts';
import type { AuditOptions } from '../options.ts';
import { boolean, choice, duration, type FlagValues, integer, noEffect, optionalFile, text } from './pflag.ts';

const mode = choice('batch', 'blocking', 'blocking-strict');
const [count, positive] = [integer(0, 2 ** 31), integer(1, 2 ** 31)];
const bytes = integer(0, Number.MAX_SAFE_INTEGER);
const AUDIT_VERSION = 'audit.k8s.io/v1';
const version = choice(AUDIT_VERSION);

const ONE_BATCH = 'one batch is under way at a time';

export const AUDIT_FLAGS = {
  'audit-policy-file': text('The Policy that says which requests are recorded, and how much of each.'),
  'audit-log-path': text('The file of the audit log, or - for standard output.'),
  'audit-log-format': choice('json')('The form of its lines.', 'json'),
  'audit-log-mode': mode('Whether a request waits until its arrival is in the log.', 'blocking'),
  'audit-log-maxsize': count('The megabytes at which the log is rotated. 0 is 100.', '0'),
  'audit-log-maxbackup': count('How many rotated logs are kept. 0 is all.', '0'),
  'audit-log-maxage': count('For how many days a rotated log is kept. 0 is for ever.', '0'),
  'audit-log-compress': boolean('Compress rotated logs with gzip.', 'false'),
  'audit-log-version': version('The version of its events.', AUDIT_VERSION),
  'audit-log-batch-buffer-size': positive('In batch mode, how many events may wait. Any more are dropped.', '10000'),
  'audit-log-batch-max-size': positive('In batch mode, the most events in one write.', '400'),
  'audit-log-batch-max-wait': duration('In batch mode, how long a batch may take to fill.', '0s'),
  'audit-log-batch-throttle-enable': noEffect(boolean, ONE_BATCH),
  'audit-log-batch-throttle-qps': noEffect(text, ONE_BATCH),
  'audit-log-batch-throttle-burst': noEffect(count, ONE_BATCH),
  'audit-log-truncate-enabled': boolean('Limit the size of its events and batches.', 'false'),
  'audit-log-truncate-max-batch-size': bytes('Then, the bytes past which a batch is split.', '10485760'),
  'audit-log-truncate-max-event-size': bytes('Then, the bytes past which an event loses its bodies.', '102400'),
  'audit-webhook-config-file': text('A kubeconfig that names the webhook which gets audit events.'),
  'audit-webhook-mode': mode('Whether a request waits until the webhook knows of its arrival.', 'batch'),
  'audit-webhook-initial-backoff': duration('The pause after a first failed call.', '10s'),
  'audit-webhook-batch-buffer-size': positive('How many events may wait. Any more are dropped.', '10000'),
  'audit-webhook-batch-max-size': positive('The most events in one call.', '400'),
  'audit-webhook-batch-max-wait': duration('How long a batch may take to fill.', '30s'),
  'audit-webhook-version': version('The version of its events.', AUDIT_VERSION),
  'audit-webhook-batch-throttle-enable': noEffect(boolean, ONE_BATCH),
  'audit-webhook-batch-throttle-qps': noEffect(text, ONE_BATCH),
  'audit-webhook-batch-throttle-burst': noEffect(count, ONE_BATCH),
  'audit-webhook-truncate-enabled': boolean('Limit the size of its events and batches.', 'false'),
  'audit-webhook-truncate-max-batch-size': bytes('Then, the bytes past which a batch is split.', '10485760'),
  'audit-webhook-truncate-max-event-size': bytes('Then, the bytes past which an event loses its bodies.', '102400'),
};

function truncationOf(flags: FlagValues<typeof AUDIT_FLAGS>, backend: 'log' | 'webhook'): Delivery['truncation'] {
  const prefix = `audit-${backend}-truncate` as const;
  const [eventBytes, batchBytes] = [flags[`${prefix}-max-event-size`], flags[`${prefix}-max-batch-size`]];
  if (!flags[`${prefix}-enabled`]) return undefined;
  if (eventBytes === 0 || eventBytes > batchBytes)
    throw new StartError(`--${prefix}-max-event-size must be positive, and at most --${prefix}-max-batch-size`);
  return { eventBytes, batchBytes };
}

export function auditFromFlags(flags: FlagValues<typeof AUDIT_FLAGS>, log: Logger): AuditOptions | undefined {
  const [path, kubeconfig] = [flags['audit-log-path'], flags['audit-webhook-config-file']];
  const policy = optionalFile(flags['audit-policy-file']);
  if (Boolean(policy) !== Boolean(path || kubeconfig))
    log.warn('Nothing is audited: that takes --audit-policy-file, and --audit-log-path or --audit-webhook-config-file');
  if (!policy) return undefined;
  return {
    policy,
    file: path
      ? {
          path,
          mode: flags['audit-log-mode'],
          bufferSize: flags['audit-log-batch-buffer-size'],
          batchSize: flags['audit-log-batch-max-size'],
          waitMs: flags['audit-log-batch-max-wait'],
          truncation: truncationOf(flags, 'log'),
          maxBytes: (flags['audit-log-maxsize'] || 100) * 2 ** 20,
          maxBackups: flags['audit-log-maxbackup'],
          maxAgeMs: flags['audit-log-maxage'] * 86_400_000,
          compress: flags['audit-log-compress'],
        }
      : undefined,
    webhook: kubeconfig
      ? {
          kubeconfig: { path: kubeconfig },
          mode: flags['audit-webhook-mode'],
          bufferSize: flags['audit-webhook-batch-buffer-size'],
          batchSize: flags['audit-webhook-batch-max-size'],
          waitMs: flags['audit-webhook-batch-max-wait'],
          truncation: truncationOf(flags, 'webhook'),
          firstPauseMs: flags['audit-webhook-initial-backoff'],
        }
      : undefined,
  };
}
