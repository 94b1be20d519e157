// What can be told of a WebSocket request without loading the code that serves one.
import type { Exchange } from './exchange.ts';

export const isWebSocket = ({ upgrade, headers }: Exchange): boolean =>
  upgrade !== undefined && headers.upgrade?.toLowerCase() === 'websocket';

/** The subprotocols, best first. */
export const offeredProtocols = ({ headers }: Exchange): string[] =>
  (headers['sec-websocket-protocol'] ?? '')
    .split(',')
    .map((each) => each.trim())
    .filter(Boolean);
