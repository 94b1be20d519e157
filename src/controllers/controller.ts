import type { Environment } from '../contracts/environment.ts';
import type { Logger } from '../observability/log.ts';

export interface ControllerContext {
  readonly log: Logger;
  /** Aborted when the server stops. A controller that goes on working must then stop too. */
  readonly signal: AbortSignal;
  /** Aborted earlier, as soon as the server is told to stop. */
  readonly leaving: AbortSignal;
  /** The IP address that clients are told. */
  readonly address: string;
  /** Until the server listens, the port that it will try first. */
  securePort(): number;
  /** The CAs and headers by which clients are known, as their ConfigMap has them. */
  trustedClients(): Record<string, string>;
}

export interface Controller {
  /** kube-apiserver's name for it, which `/readyz` shows after `poststarthook/`. */
  readonly name: string;
  /** Resolves when its first round is done. */
  start(env: Environment, context: ControllerContext): Promise<void>;
  /** Called once the port is open, and so known for certain. */
  listening?(env: Environment, context: ControllerContext): Promise<void>;
  /** Called when the server is told to stop, while it still serves. */
  leave?(env: Environment, context: ControllerContext): Promise<void>;
}
