import type { Logger } from '../../observability/log.ts';
import type { AuditOptions } from '../options.ts';
import { boolean, choice, duration, type FlagValues, integer, noEffect, optionalFile, refused, text } from './pflag.ts';

const mode = choice('batch', 'blocking', 'blocking-strict');
const [count, positive] = [integer(0, 2 ** 31), integer(1, 2 ** 31)];
const AUDIT_VERSION = 'audit.k8s.io/v1';
const version = choice(AUDIT_VERSION);

const ONE_BATCH = 'one batch is under way at a time';
const NEVER_CUT = 'events are never cut short; lower the level in the policy instead';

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
  'audit-log-truncate-enabled': refused(boolean, NEVER_CUT, 'false'),
  'audit-log-truncate-max-batch-size': noEffect(count, NEVER_CUT),
  'audit-log-truncate-max-event-size': noEffect(count, NEVER_CUT),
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
  'audit-webhook-truncate-enabled': refused(boolean, NEVER_CUT, 'false'),
  'audit-webhook-truncate-max-batch-size': noEffect(count, NEVER_CUT),
  'audit-webhook-truncate-max-event-size': noEffect(count, NEVER_CUT),
};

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
          firstPauseMs: flags['audit-webhook-initial-backoff'],
        }
      : undefined,
  };
}
