import { joinHostPort } from '../../machinery/host-port.ts';
import type { JsonObject } from '../../machinery/json/value.ts';
import type { Location } from '../../registry/connection.ts';
import type { Routed } from '../handlers/handler.ts';

/** A request that has been admitted, and has found the server that answers it. */
export interface Located extends Routed {
  readonly location: Location;
  /** PodExecOptions and the like. */
  readonly options: JsonObject;
  readonly signal: AbortSignal;
}

/** Carries a connection, and resolves when it has ended. */
export type StreamHandler = (located: Located) => Promise<void>;

/** The first that can close standard input alone. A kubelet is spoken to in SPDY for it. */
export const TERMINAL_PROTOCOL = 'v5.channel.k8s.io';

export const TUNNELLED = 'SPDY/3.1+';

export const isTunnelling = (protocol: string): boolean =>
  protocol.startsWith(TUNNELLED) && protocol.endsWith('.k8s.io');

export const urlOf = ({ tls, host, port, path }: Location): string =>
  `${tls ? 'https' : 'http'}://${joinHostPort(host, port)}${path}`;
