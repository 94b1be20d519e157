// The composition root: builds the parts, starts them in order, and stops them.

import { CONTROLLER_STAGES } from '../controllers/index.ts';
import { DefinitionController } from '../extensions/controller.ts';
import type { Listener } from '../http/listener.ts';
import { Catalog } from '../machinery/catalog/catalog.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import { joinHostPort } from '../machinery/host-port.ts';
import { metricSources } from '../observability/metrics.ts';
import { buildCore } from './core.ts';
import { trustedClients } from './credentials.ts';
import { buildFront } from './front.ts';
import type { HealthCheck } from './health.ts';
import type { Options } from './options.ts';
import { openStorage, type Storage } from './storage.ts';

/** How long a shutdown waits for requests that are under way. */
const DRAIN_MS = 10_000;

export interface Server {
  readonly port: number;
  /** Ends watches, lets other requests finish, and closes the store. */
  stop(): Promise<void>;
}

/** Resolves once the server is ready. Rejects with a StartError for a cause that its user can mend. */
export async function startServer(options: Options): Promise<Server> {
  const catalog = new Catalog(options.release);
  const storage = await openStorage(options.storage, catalog, options.log);
  const stopping = new AbortController();
  try {
    return await serve(options, catalog, storage, stopping);
  } catch (error) {
    stopping.abort();
    await storage.close();
    throw error;
  }
}

async function serve(options: Options, catalog: Catalog, storage: Storage, stopping: AbortController): Promise<Server> {
  const { log, serving } = options;
  const { store } = storage;
  const { signal } = stopping;
  const core = await buildCore(options, catalog, store, signal);
  const { env } = core;
  if (storage.metrics) env.once(metricSources).add(storage.metrics);
  const health: HealthCheck[] = [
    { name: 'ping', problem: () => undefined },
    ...storage.health,
    { name: 'shutdown', probes: ['readyz'], problem: () => (signal.aborted ? 'process is shutting down' : undefined) },
  ];
  let port = serving.ports[0] ?? 0;
  const ownAddress = (): string => joinHostPort(serving.advertiseAddress ?? serving.bindAddress, port);
  const front = await buildFront(options, core, { health, stopping: signal, ownAddress });

  // The port opens only afterwards, so that no client meets a server that is half made.
  const context = { log, signal, securePort: () => port, trustedClients: () => trustedClients(options.authentication) };
  const registering = core.aggregator.start(env, log, signal);
  for (const stage of CONTROLLER_STAGES) await Promise.all(stage.map((controller) => controller.start(env, context)));
  await registering;
  new DefinitionController(core.installer, core.registry, log, signal).start();
  port = await listen(front.listener, serving);
  await Promise.all(CONTROLLER_STAGES.flat().map((controller) => controller.listening?.(env, context)));
  log.info('Serving securely', { address: joinHostPort(serving.bindAddress, port), revision: store.revision });

  let stopped: Promise<void> | undefined;
  async function stop(): Promise<void> {
    stopping.abort();
    await front.close(DRAIN_MS);
    core.outbound.close();
    await storage.close();
  }
  return { port, stop: () => (stopped ??= stop()) };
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
