import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { connect, type Socket } from 'node:net';
import type { Destination } from '../../contracts/destination.ts';
import { joinHostPort } from '../../machinery/host-port.ts';
import { inGoWords } from '../go-errors.ts';
import { dialTls } from '../tls/dial.ts';
import type { Dial } from './dial.ts';

/** `destination` is called for each connection, so that renewed certificates are used. */
export type ConnectProxy = { readonly socketPath: string } | { destination(): Destination };

async function open(proxy: ConnectProxy, signal: AbortSignal): Promise<{ socket: Socket; name: string }> {
  if ('socketPath' in proxy) return { socket: connect(proxy.socketPath), name: proxy.socketPath };
  const destination = proxy.destination();
  const { host, port, tls } = destination;
  const socket = tls ? (await dialTls(destination, signal)).socket : connect(port, host).setNoDelay();
  return { socket, name: joinHostPort(host, port) };
}

export const httpConnect =
  (proxy: ConnectProxy): Dial =>
  async (host, port, signal) => {
    const address = joinHostPort(host, port);
    // A node's address is its own choice, and must not add to the request.
    if (/[^!-~]/.test(address)) throw new Error(`dial tcp: lookup ${JSON.stringify(host)}: no such host`);
    const { socket, name } = await open(proxy, signal);
    socket.on('error', () => {});
    const headers = { host: '127.0.0.1', connection: 'keep-alive' };
    const sent = request({ method: 'CONNECT', path: address, headers, createConnection: () => socket });
    try {
      const answered = once(sent.on('error', () => {}).end(), 'connect', { signal }).catch((error: unknown) => {
        throw new Error(
          `reading HTTP response from CONNECT to ${address} via proxy ${name} failed: ${inGoWords(error)}`,
        );
      });
      const [{ statusCode, statusMessage }, , head] = (await answered) as [IncomingMessage, Socket, Buffer];
      if (statusCode !== 200)
        throw new Error(
          `proxy error from ${name} while dialing ${address}, code ${statusCode}: ${statusCode} ${statusMessage}`,
        );
      // A gRPC server speaks first, and its bytes can come with the proxy's.
      socket.unshift(head);
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  };
