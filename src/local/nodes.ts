// The way into the simulation, which a server without nodes never loads.
import { readSigningKey, servingAuthority } from '../config/credentials.ts';
import type { Options } from '../config/options.ts';
import type { Authority } from '../config/pki.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import type { Built } from '../server/server.ts';
import type { Simulation } from '../simulation/index.ts';

/** The most that Kubernetes supports. */
export const MAX_NODES = 5000;

export interface NodeChoices {
  readonly nodes?: number;
  readonly controllers?: readonly string[];
}

/** Throws a StartError. */
export async function checkNodeChoices({ nodes = 0, controllers }: NodeChoices): Promise<void> {
  if (!Number.isInteger(nodes) || nodes < 0 || nodes > MAX_NODES)
    throw new StartError(`nodes must be a whole number from 0 to ${MAX_NODES}`);
  if (!controllers) return;
  if (nodes === 0) throw new StartError('controllers can be chosen only with nodes');
  (await import('../simulation/index.ts')).chosenControllers(controllers);
}

/** Resolves once the nodes are ready, or at once to nothing if there are to be none. */
export async function startNodes(
  { core: { registry, resources }, context }: Built,
  options: Options,
  { nodes, controllers }: NodeChoices,
  authority: () => Promise<Authority>,
): Promise<Simulation | undefined> {
  if (!nodes) return undefined;
  const { startSimulation } = await import('../simulation/index.ts');
  return startSimulation(
    { registry, resources, context },
    {
      nodes,
      controllers,
      sign: async (...request) => (await authority()).sign(...request),
      tokenKey: readSigningKey(options.authentication.serviceAccounts.signingKey),
      rootCa: servingAuthority(options),
    },
  );
}
