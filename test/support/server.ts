// A real server in the test's own process, in memory.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { settingsFromFlags } from '../../src/config/flags/api-flags.ts';
import { parseFlags } from '../../src/config/flags/pflag.ts';
import { SERVER_FLAGS } from '../../src/config/flags/server-flags.ts';
import { generatePki, kubeconfigOf, localOptions } from '../../src/local/local-cluster.ts';
import { textLogger } from '../../src/observability/log.ts';
import { startServer } from '../../src/server/server.ts';
import { connect } from './client.ts';

export const pki = await generatePki();

/** A folder that is removed after the current test. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'keelson-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** `flags` are those that become Settings. `change` may alter any of the Options. The result is the admin's client. */
export async function startTestServer({ flags = [], dataDir = undefined, change = (options) => options } = {}) {
  const logs = [];
  const settings = settingsFromFlags(
    parseFlags(SERVER_FLAGS, ['--allow-privileged', '--service-cluster-ip-range=127.96.0.0/16', ...flags]),
  );
  const log = textLogger((line) => logs.push(line));
  const server = await startServer(
    change(localOptions({ log, ports: [0], dataDir, settings, pki: (file) => ({ text: pki.files[file] }) })),
  );

  const clients = [];
  const as = (identity) => clients[clients.push(connect(server.port, pki.files['ca.crt'], identity)) - 1];
  const admin = { certificate: pki.files['admin.crt'], key: pki.files['admin.key'] };
  return {
    ...as(admin),
    port: server.port,
    kubeconfig: kubeconfigOf(server.port, pki.files['ca.crt'], admin),
    logs,
    server,
    as,
    asUser: async (name, groups = []) => as(await pki.ca.client(name, groups)),
    async stop() {
      for (const client of clients) client.close();
      await server.stop();
    },
  };
}

/** A server for all the tests of a file or a `describe`. Its namespace `default` has the ServiceAccount `default`. */
export function testServer(options?) {
  const api = {} as Awaited<ReturnType<typeof startTestServer>>;
  beforeAll(async () => {
    Object.assign(api, await startTestServer(options));
    await api.must.post('/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
  });
  afterAll(() => api.stop());
  return api;
}
