import type { Event } from '#catalog/types/core.v1.ts';
import { StartError } from '../../machinery/errors/start-error.ts';
import { StatusError } from '../../machinery/errors/status-error.ts';
import type { Json } from '../../machinery/json/value.ts';
import { on, type Plugin, type RequestFor } from '../plugin.ts';
import { readSettings } from '../settings.ts';

const DEFAULT_CACHE_SIZE = 4096;

/** For each type of limit, which events share an allowance. */
const KEYS = {
  Server: () => '',
  Namespace: ({ namespace }) => namespace,
  User: ({ user }) => user.name,
  SourceAndObject: ({ object: { source, involvedObject: about } }) =>
    [source.component, source.host, about.kind, about.namespace, about.name, about.uid, about.apiVersion].join(''),
} satisfies Record<string, (request: RequestFor<Event>) => string>;

interface Limit {
  readonly type: keyof typeof KEYS;
  readonly qps: number;
  readonly burst: number;
  readonly cacheSize?: number;
}

/** Token buckets by key, of which the one unused for longest is forgotten. Returns whether a token was left. */
function buckets({ qps, burst, cacheSize }: Limit): (key: string) => boolean {
  const known = new Map<string, { tokens: number; at: number }>();
  return (key) => {
    const now = performance.now();
    const { tokens, at } = known.get(key) ?? { tokens: burst, at: now };
    const available = Math.min(burst, tokens + ((now - at) / 1000) * qps);
    known.delete(key);
    known.set(key, { tokens: available >= 1 ? available - 1 : available, at: now });
    const [oldest = ''] = known.keys();
    if (known.size > (cacheSize || DEFAULT_CACHE_SIZE)) known.delete(oldest);
    return available >= 1;
  };
}

const readLimits = (settings: Json, warn?: (problem: string) => void): Limit[] =>
  readSettings<{ limits: Limit[] }>(settings, {
    warn,
    kinds: { 'eventratelimit.admission.k8s.io/v1alpha1': 'Configuration' },
    fields: { limits: [{ type: 'text', qps: 'integer', burst: 'integer', cacheSize: 'integer' }] },
    validate({ limits }, check) {
      check.at('limits').present(limits);
      check.at('limits').each(limits, ({ type, qps = 0, burst = 0, cacheSize }, at) => {
        at.at('type').oneOf(type, Object.keys(KEYS));
        at.at('qps').positive(qps);
        at.at('burst').positive(burst);
        at.at('cacheSize').nonNegative(cacheSize);
      });
    },
  }).limits;

const eventRateLimitWith = (limits: readonly Limit[]): Plugin => ({
  name: 'EventRateLimit',
  configured: (settings, warn) => eventRateLimitWith(readLimits(settings, warn)),
  steps() {
    if (limits.length === 0)
      throw new StartError('the admission plugin EventRateLimit needs its limits in --admission-control-config-file');
    const meters = limits.map((limit) => ({ type: limit.type, take: buckets(limit) }));
    return {
      validate: [
        on<Event>(['CREATE', 'UPDATE'], ['events'], (request) => {
          if (request.dryRun) return;
          // Every limit counts the event, also when another refuses it.
          const [reached] = meters.filter(({ type, take }) => !take(KEYS[type](request)));
          if (reached)
            throw new StatusError(
              429,
              'TooManyRequests',
              `Too many requests: limit reached on type ${reached.type} for key ${KEYS[reached.type](request)}`,
            );
        }),
      ],
    };
  },
});

/** Keeps a flood of Events from crowding out other writes. */
export const eventRateLimit: Plugin = eventRateLimitWith([]);
