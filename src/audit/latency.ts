// Where the time of a slow request went, under the names that kube-apiserver gives its layers.
import { formatMs, type Trace } from '../observability/trace.ts';

const SLOW_MS = 500;
const PREFIX = 'apiserver.latency.k8s.io/';

/** Each with the steps of a trace that belong to it. */
const LAYERS = {
  authentication: /^Authenticated$/,
  authorization: /^Authorized$/,
  'apf-queue-wait': /^Waited in flow control$/,
  'mutating-webhook': /^Call mutating webhook /,
  'validating-webhook': /^Call validating webhook /,
  etcd: /^Object (?:stored in|deleted from) database$|^Listing from storage done$/,
};

/** A layer that took too little time for the trace to keep is left out. */
export function latencyAnnotations(trace: Trace): [key: string, value: string][] {
  const total = performance.now() - trace.startedAt;
  if (total <= SLOW_MS) return [];
  const spent = Object.entries(LAYERS).map(([layer, steps]) => [layer, trace.spentIn(steps)] as const);
  return [...spent, ['total', total] as const].flatMap(([layer, ms]) =>
    ms > 0 ? [[PREFIX + layer, formatMs(ms)]] : [],
  );
}
