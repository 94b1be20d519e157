// The metrics about metrics.
import { counter, type Family } from './metrics.ts';

/** The levels of kube-apiserver 1.34. Any other name is ALPHA. */
const LEVELS: Readonly<Record<string, readonly RegExp[]>> = {
  STABLE: [
    /^apiserver_admission_(?:controller|step|webhook)_admission_duration_seconds$/,
    /^apiserver_(?:current_inflight|longrunning)_requests$/,
    /^apiserver_(?:request_duration_seconds|request_total|requested_deprecated_apis|response_sizes)$/,
    /^apiserver_storage_(?:objects|size_bytes)$/,
  ],
  BETA: [
    /^apiserver_(?:cel|validating_admission_policy|authentication_config_controller|authorization_config_controller)_/,
    /^apiserver_flowcontrol_current_(?:executing_requests|executing_seats|inqueue_requests)$/,
    /^apiserver_flowcontrol_(?:(?:dispatched|rejected)_requests_total|nominal_limit_seats|request_wait_duration_seconds)$/,
    /^(?:kubernetes_feature_enabled|(?:registered|disabled|hidden)_metrics_total)$/,
  ],
};

const levelOf = (name: string): string =>
  Object.entries(LEVELS).find(([, patterns]) => patterns.some((pattern) => pattern.test(name)))?.[0] ?? 'ALPHA';

export function familyCounts(families: readonly Family[], disabledNames: readonly string[]): Family[] {
  const registered = counter('registered_metrics_total', 'Families that the server has, by their level of stability.');
  const disabled = counter('disabled_metrics_total', 'Names in --disabled-metrics.');
  const hidden = counter('hidden_metrics_total', 'Always 0: no family is hidden for being deprecated.');
  const own = [registered, disabled, hidden];
  for (const { name } of [...families, ...own])
    if (!disabledNames.includes(name))
      registered.with({ stability_level: levelOf(name), deprecated_version: '' }).value++;
  disabled.with().value = new Set(disabledNames).size;
  hidden.with();
  return own;
}
