import { onTestFinished } from 'vitest';
import { parseFlags } from '../../src/config/flags/pflag.ts';
import { TRAFFIC_FLAGS, trafficFromFlags } from '../../src/config/flags/traffic-flags.ts';
import { DEFAULT_CAPACITY } from '../../src/config/traffic.ts';
import { serveWebhooks } from './admission.ts';
import { startTestServer } from './server.ts';

export const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';

/** A server for the current test. `flags` are those of TRAFFIC_FLAGS. */
export async function trafficServer(flags = [], { verbosity = 0, dataDir = undefined, capacity = {} } = {}) {
  const traffic = {
    ...trafficFromFlags(parseFlags(TRAFFIC_FLAGS, flags)),
    capacity: { ...DEFAULT_CAPACITY, ...capacity },
  };
  const change = (options) => ({ ...options, traffic, log: { ...options.log, verbosity } });
  const api = await startTestServer({ dataDir, change });
  onTestFinished(() => api.stop());
  return api;
}

/** Every write of a ConfigMap waits in a webhook until `open` is called. */
export async function holdWrites(api) {
  let open: () => void;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  const calls = await serveWebhooks(api, 'validating', [{ answer: () => opened }]);
  return { calls, open };
}

export const createConfigMap = (client, query = '') =>
  client.post(CONFIG_MAPS + query, { metadata: { generateName: 'test-' } });

/** The sum of the series of `name` that have all of `labels`. */
export async function metric(api, name, labels = {}) {
  const pairs = Object.entries(labels).map(([key, value]) => new RegExp(`[{,]${key}="${value}"`));
  return (await api.get('/metrics')).text
    .split('\n')
    .filter((line) => line.split(/[{ ]/, 1)[0] === name && pairs.every((pair) => pair.test(line)))
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}
