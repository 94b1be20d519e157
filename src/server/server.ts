// The composition root: builds the parts, starts them in order, and stops them.

import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { trustedClients } from '../config/credentials.ts';
import type { Options } from '../config/options.ts';
import { Reloader } from '../config/reloader.ts';
import type { ControllerContext } from '../controllers/controller.ts';
import { refuseSkew } from '../controllers/running-releases.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import { joinHostPort } from '../machinery/host-port.ts';
import { Egress } from '../net/egress/egress.ts';
import type { Listener } from '../net/listener.ts';
import { metricSources } from '../observability/metrics.ts';
import type { HealthCheck } from '../pipeline/health.ts';
import { Controllers } from './controllers.ts';
import { buildCore, type Core, type CoreParts } from './core.ts';
import { catalogFor } from './gates.ts';
import { joinEtcd } from './releases.ts';
import { buildServing } from './serving.ts';
import { openStorage, type Storage } from './storage.ts';

/** How long a shutdown waits for requests that are under way. */
const DRAIN_MS = 10_000;

export interface Server {
  readonly port: number;
  readonly core: Core;
  readonly context: ControllerContext;
  /** Leaves the Endpoints, waits out the delay, ends watches, gives other requests `drainMs`, and closes the store. */
  stop(drainMs?: number): Promise<void>;
}

/** A server that has all its parts. */
export type Built = Pick<Server, 'core' | 'context'>;

/** `complete` is awaited before the port opens. Resolves once the server is ready. Rejects with a StartError for a cause that its user can mend. */
export async function startServer(options: Options, complete?: (built: Built) => Promise<unknown>): Promise<Server> {
  const catalog = catalogFor(options);
  if (options.serving.isSelfSigned) await (await import('../config/self-signed.ts')).ensureSelfSigned(options);
  const stopping = new AbortController();
  // Every loop listens for it.
  setMaxListeners(0, stopping.signal);
  const reloader = new Reloader(options.log, stopping.signal, options.reloadIntervalMs);
  let storage: Storage | undefined;
  try {
    const egress = new Egress(
      options.egress &&
        (await import('../config/files/egress-config.ts')).readEgressSelections(options.egress, reloader),
    );
    const etcd = options.storage.etcd && { ...options.storage.etcd, via: egress.selections.etcd?.dial };
    storage = await openStorage({ ...options.storage, etcd }, catalog, options.log);
    options.log.info('Opened the store', { release: catalog.release.version, revision: storage.store.revision });
    return await serve(options, { catalog, egress, reloader, stopping: stopping.signal }, storage, stopping, complete);
  } catch (error) {
    stopping.abort();
    await storage?.close();
    throw error;
  }
}

async function serve(
  options: Options,
  parts: CoreParts,
  storage: Storage,
  stopping: AbortController,
  complete?: (built: Built) => Promise<unknown>,
): Promise<Server> {
  const { log, serving } = options;
  const { signal } = stopping;
  const core = await buildCore(options, parts, storage.store);
  await joinEtcd(options, core.env, storage.store);
  for (const source of storage.metrics) core.env.once(metricSources).add(source);

  let port = serving.ports[0] ?? 0;
  const address = serving.advertiseAddress ?? serving.bindAddress;
  const leaving = new AbortController();
  signal.addEventListener('abort', () => leaving.abort());
  const context: ControllerContext = {
    log,
    signal,
    leaving: leaving.signal,
    address,
    securePort: () => port,
    trustedClients: () => trustedClients(options.authentication),
  };
  const controllers = new Controllers(core, context, options);
  const health: HealthCheck[] = [
    { name: 'ping', problem: () => undefined },
    ...storage.health,
    ...controllers.health,
    {
      name: 'shutdown',
      probes: ['readyz'],
      problem: () => (leaving.signal.aborted ? 'process is shutting down' : undefined),
    },
  ];
  const ownAddress = (): string => joinHostPort(serving.externalHost ?? address, port);
  const { listener, close } = await buildServing(options, core, { health, stopping: signal, ownAddress });

  // The port opens only afterwards, so that no client meets a server that is half made.
  await controllers.start();
  // Two that start at once see each other only now.
  refuseSkew(core.env);
  log.info('Made the default objects', { revision: storage.store.revision });
  await complete?.({ core, context });
  port = await listen(listener, serving);
  await controllers.listening();
  log.info('Serving securely', { address: joinHostPort(serving.bindAddress, port) });

  let stopped: Promise<void> | undefined;
  async function stop(drainMs: number): Promise<void> {
    log.info('Shutting down');
    leaving.abort();
    await Promise.all([controllers.leave(), serving.shutdownDelayMs && sleep(serving.shutdownDelayMs)]);
    stopping.abort();
    await close(drainMs);
    core.egress.close();
    await storage.close();
  }
  return { port, core, context, stop: (drainMs = DRAIN_MS) => (stopped ??= stop(drainMs)) };
}

async function listen(
  listener: Listener,
  { bindAddress, ports }: Pick<Options['serving'], 'bindAddress' | 'ports'>,
): Promise<number> {
  const [port = 0, ...others] = ports;
  try {
    return await listener.listen(bindAddress, port);
  } catch (error) {
    const isTaken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    if (isTaken && others.length > 0) return listen(listener, { bindAddress, ports: others });
    throw new StartError(
      `cannot listen on ${joinHostPort(bindAddress, port)}: ${isTaken ? 'the port is already in use' : messageOf(error)}`,
    );
  }
}
