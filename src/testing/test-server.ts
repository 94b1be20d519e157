import type { Options } from '../config/options.ts';
import type { KeyPair } from '../contracts/destination.ts';
import { checkNamespace, furnish } from '../local/furnish.ts';
import { kubeconfigOf, LOCAL_NAMES } from '../local/local-cluster.ts';
import { optionsOver, whereToFind } from '../local/local-options.ts';
import { checkRoute, LocalServices, servingPairFor } from '../local/local-services.ts';
import type { Manifest } from '../local/manifests/manifest.ts';
import { checkNodeChoices, startNodes } from '../local/nodes.ts';
import { settle } from '../local/settle.ts';
import { joinHostPort } from '../machinery/host-port.ts';
import { jsonLogger, silentLogger, textLogger } from '../observability/log.ts';
import type { Server } from '../server/server.ts';
import type { StartOptions, TestServer, WebhookTls } from './api.ts';
import { isWithin } from './check-fault.ts';
import { credentialOf, namespaceOf, userNameOf } from './identity.ts';
import { untilIdle } from './idle.ts';
import { Interceptor, Kit } from './kit.ts';
import { requireKnownKeys } from './known-keys.ts';
import { type SharedPki, sharedPki, startFromImage } from './shared-setup.ts';
import { TestApi } from './test-api/index.ts';

/** A test that is over has no use for the answers to what it left under way. */
const DRAIN_MS = 200;

const read = async (sources: readonly (string | object)[] = []): Promise<Manifest[]> =>
  sources.length > 0 ? (await import('../local/manifests/read.ts')).readManifests(sources) : [];

async function checkChoices(choices: StartOptions): Promise<void> {
  requireKnownKeys('the options of start', choices, [
    'manifests',
    'release',
    'flags',
    'housekeeping',
    'log',
    'namespace',
    'nodes',
    'controllers',
    'services',
  ]);
  for (const key of ['manifests', 'flags', 'controllers'] as const)
    if (!Array.isArray(choices[key] ?? [])) throw new TypeError(`${key} must be an array`);
  checkNamespace(choices.namespace ?? 'default');
  for (const [service, port] of Object.entries(choices.services ?? {})) checkRoute(service, port);
  await checkNodeChoices(choices);
}

function optionsOf({ flags = [], release, housekeeping = true, log }: StartOptions, { sourceOf }: SharedPki): Options {
  if (release !== undefined && flags.some((flag) => flag.startsWith('--emulated-version')))
    throw new TypeError('give either `release` or --emulated-version, and not both');
  const args = [
    ...(release === undefined ? [] : [`--emulated-version=${release}`]),
    `--housekeeping=${housekeeping}`,
    ...flags,
  ];
  return optionsOver(args, sourceOf, ({ v: verbosity, 'logging-format': format }) =>
    log ? (format === 'json' ? jsonLogger : textLogger)((line) => log(line.trimEnd()), { verbosity }) : silentLogger,
  );
}

export async function startTestServer(choices: StartOptions): Promise<TestServer> {
  await checkChoices(choices);
  const manifests = await read(choices.manifests);
  const pki = await sharedPki();
  const interceptor = new Interceptor();
  const options = { ...optionsOf(choices, pki), hooks: interceptor };
  const server = await startFromImage(options, JSON.stringify([options.release, options.housekeeping, choices.flags]));
  try {
    return await complete(server, options, choices, pki, manifests);
  } catch (error) {
    await server.stop(DRAIN_MS);
    throw error;
  }
}

async function complete(
  server: Server,
  options: Options & { hooks: Interceptor },
  choices: StartOptions,
  { ca, files }: SharedPki,
  manifests: readonly Manifest[],
): Promise<TestServer> {
  const { port, core, context } = server;
  const { store } = core.registry;
  const { namespace = 'default' } = choices;
  const authority = async () => ca;
  const kit = new Kit(server, options.hooks, await startNodes(server, options, choices, authority));
  const testApi = await TestApi.serve(kit);
  const services = new LocalServices(server, files['ca.crt']);
  for (const [service, port] of Object.entries(choices.services ?? {})) await services.route(service, port);
  await furnish(manifests, { server, services, namespace, authority, isStarting: true });
  await settle(store);

  const { host, ca: trusted } = whereToFind(options);
  const tlsOf = ({ certificate: cert, key }: KeyPair): WebhookTls => ({ cert, key, caBundle: btoa(files['ca.crt']) });
  const stop = (): Promise<void> => server.stop(DRAIN_MS);
  return {
    url: `https://${joinHostPort(host, port)}`,
    kubeconfig: kubeconfigOf(
      port,
      trusted,
      { certificate: files['admin.crt'], key: files['admin.key'] },
      host,
      namespace,
    ),
    faults: {
      add: (fault) => kit.addFault(fault),
      clear() {
        options.hooks.faults.clear();
        testApi.deleteAll('faults');
      },
    },
    podScripts: {
      add: (script) => kit.addScript(script),
      clear() {
        kit.clearScripts();
        testApi.deleteAll('podscripts');
      },
    },
    nodes: {
      async takeDown(name, given = {}) {
        requireKnownKeys('the options of takeDown', given, ['forSeconds']);
        if (!isWithin(given.forSeconds, 0, Number.MAX_SAFE_INTEGER))
          throw new TypeError('forSeconds must be a whole number from 0');
        await kit.simulation.setDown(name, given.forSeconds ?? 0);
        await settle(store);
      },
      async bringUp(name) {
        await kit.simulation.setDown(name, undefined);
        await settle(store);
      },
    },
    requests: {
      list: (filter) => kit.requests(filter),
      timeline: (filter) => kit.timeline(filter),
      rulesFor: (identity) => kit.rulesFor(userNameOf(identity)),
      clear: () => options.hooks.record.clear(),
    },
    async apply(sources, given = {}) {
      requireKnownKeys('the options of apply', given, ['namespace']);
      checkNamespace(given.namespace ?? namespace);
      await furnish(await read([sources].flat()), {
        server,
        services,
        namespace: given.namespace ?? namespace,
        authority,
        isStarting: false,
      });
    },
    idle: (given = {}) => untilIdle(store, given, context.signal),
    kubeconfigFor: async (identity) =>
      kubeconfigOf(port, trusted, await credentialOf(identity, core.env, ca), host, namespaceOf(identity) ?? namespace),
    webhookTls: async () => tlsOf(await ca.serving('webhook', LOCAL_NAMES)),
    serviceTls: async (service) => tlsOf(await servingPairFor(service, ca)),
    routeService: (service, port) => services.route(service, port),
    snapshot: () => kit.snapshot(),
    restore: (snapshot) => kit.restore(snapshot),
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
