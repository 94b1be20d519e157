import { servingAuthority } from '../config/credentials.ts';
import { kubeconfigOf, LOOPBACK } from '../local/local-cluster.ts';
import { settle } from '../local/settle.ts';
import { joinHostPort } from '../machinery/host-port.ts';
import type { RequestHooks } from '../pipeline/handler-chain.ts';
import type { StartOptions, TestServer } from './api.ts';
import { FaultInjector } from './fault-injector.ts';
import { credentialOf, userNameOf } from './identity.ts';
import { kitOptions } from './kit-options.ts';
import { requireKnownKeys } from './known-keys.ts';
import { leastRules } from './least-rules.ts';
import { RequestRecord } from './request-record.ts';
import { sharedPki, startFromImage } from './shared-setup.ts';
import { Snapshots } from './snapshots.ts';

/** A test that is over has no use for the answers to what it left under way. */
const DRAIN_MS = 200;

export async function startTestServer(choices: StartOptions): Promise<TestServer> {
  requireKnownKeys('the options of start', choices, ['manifests', 'release', 'flags', 'housekeeping', 'log']);
  for (const key of ['manifests', 'flags'] as const)
    if (!Array.isArray(choices[key] ?? [])) throw new TypeError(`${key} must be an array`);
  const manifests =
    choices.manifests && (await (await import('../local/manifests/read.ts')).readManifests(choices.manifests));
  const pki = await sharedPki();
  const { ca, files } = pki;
  const options = kitOptions(choices, pki);

  const [faults, record] = [new FaultInjector(), new RequestRecord()];
  const hooks: RequestHooks = {
    saw: (request) => record.add(request),
    route: (request, router) => faults.route(request, router),
  };
  const server = await startFromImage(
    { ...options, hooks },
    JSON.stringify([options.release, options.housekeeping, choices.flags]),
  );
  const { port, core } = server;
  const { store } = core.registry;
  function stop(): Promise<void> {
    faults.stop();
    return server.stop(DRAIN_MS);
  }
  try {
    if (manifests) await (await import('../local/manifests/apply.ts')).applyManifests(core, manifests);
  } catch (error) {
    await stop();
    throw error;
  }

  const { bindAddress, certificate } = options.serving;
  const host = bindAddress === '0.0.0.0' || bindAddress === '::' ? LOOPBACK : bindAddress;
  const trusted = 'path' in certificate ? servingAuthority(options) : files['ca.crt'];
  const snapshots = new Snapshots(store);
  return {
    url: `https://${joinHostPort(host, port)}`,
    kubeconfig: kubeconfigOf(port, trusted, { certificate: files['admin.crt'], key: files['admin.key'] }, host),
    faults: { add: (fault) => faults.add(fault), clear: () => faults.clear() },
    requests: {
      list: (filter) => record.list(filter),
      rulesFor: (identity) => leastRules(record.list({ user: userNameOf(identity) }), core.env.catalog),
      clear: () => record.clear(),
    },
    kubeconfigFor: async (identity) => kubeconfigOf(port, trusted, await credentialOf(identity, core.env, ca), host),
    async webhookTls() {
      const { certificate: cert, key } = await ca.serving('webhook', ['localhost', LOOPBACK, '::1']);
      return { cert, key, caBundle: Buffer.from(files['ca.crt']).toString('base64') };
    },
    async snapshot() {
      await settle(store);
      return snapshots.take();
    },
    restore: (snapshot) => snapshots.restore(snapshot),
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
