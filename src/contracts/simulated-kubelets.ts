import type { Readable } from 'node:stream';
import type { Pod, PodLogOptions } from '#catalog/types/core.v1.ts';
import type { Environment } from './environment.ts';

/** The kubelets of simulated nodes, which are part of the server and are never dialled. */
export interface SimulatedKubelets {
  hasNode(name: string): boolean;
  /** Whether this is in the range of their pods, which is on loopback. */
  hasPodAddress(ip: string): boolean;
  /** Throws a StatusError if the container has no log. */
  logs(pod: Pod, container: string, options: PodLogOptions): Readable;
}

const holder = (): { kubelets?: SimulatedKubelets } => ({});

/** Absent on a server without simulated nodes. */
export const simulatedKubelets = (env: Environment): SimulatedKubelets | undefined => env.once(holder).kubelets;

export function setSimulatedKubelets(env: Environment, kubelets: SimulatedKubelets): void {
  env.once(holder).kubelets = kubelets;
}
