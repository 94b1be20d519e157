// The server's end of a WebSocket, as a stream.
import type { IncomingMessage } from 'node:http';
import { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import { badRequest } from '../machinery/errors/status-error.ts';
import type { Exchange } from './exchange.ts';

export const MAX_MESSAGE_BYTES = 32 << 20;
/** A client that has nothing to say may still send messages, to keep the connection alive. */
const MAX_IGNORED_BYTES = 64 << 10;
const MAX_UNSENT_PONGS = 16;
const NORMAL_CLOSURE = 1000;

export interface Framing {
  /** The subprotocol that was chosen, if any. */
  readonly protocol?: string;
  /** The client's messages are dropped. */
  readonly isOneWay?: boolean;
  /** What to send for each write, if not one binary message. A string is sent as text. */
  messagesOf?(written: Buffer): (Buffer | string)[];
}

/** Each read gives one whole message. Throws for a bad handshake, and returns nothing if the client has left. */
export function acceptWebSocket(exchange: Exchange, framing: Framing): Duplex | undefined {
  const maxPayload = framing.isOneWay ? MAX_IGNORED_BYTES : MAX_MESSAGE_BYTES;
  const server = new WebSocketServer({ noServer: true, clientTracking: false, autoPong: false, maxPayload });
  // `ws` would refuse the slash in port forwarding's subprotocol, so it is not shown any.
  const headers = { ...exchange.headers, 'sec-websocket-protocol': undefined };
  const request: IncomingMessage = Object.create(exchange.streamBody(), { headers: { value: headers } });
  let stream: Duplex | undefined;
  server
    .on('headers', (lines) => framing.protocol && lines.push(`Sec-WebSocket-Protocol: ${framing.protocol}`))
    .on('wsClientError', ({ message }) => {
      throw badRequest(`unable to upgrade: ${message}`);
    })
    // With no `verifyClient`, all of this happens before it returns.
    .handleUpgrade(request, exchange.socket, Buffer.alloc(0), (socket) => {
      exchange.upgrade?.();
      stream = streamOf(socket, framing);
    });
  return stream;
}

function streamOf(socket: WebSocket, { isOneWay, messagesOf = (written) => [written] }: Framing): Duplex {
  const closed = new Promise((resolve) => socket.on('close', resolve));
  const stream = new Duplex({
    allowHalfOpen: false,
    readableObjectMode: true,
    readableHighWaterMark: 1,
    read: () => socket.resume(),
    write(chunk: Buffer, _, done) {
      const messages = messagesOf(chunk);
      const last = messages.pop();
      for (const message of messages) socket.send(message);
      if (last === undefined) done();
      else socket.send(last, () => done());
    },
    final(done) {
      // The client's farewell may be behind messages that nobody reads any more.
      socket.off('message', receive).resume();
      socket.close(NORMAL_CLOSURE);
      void closed.then(() => done());
    },
    destroy(error, done) {
      socket.terminate();
      done(error);
    },
  });
  function receive(message: Buffer): void {
    if (!stream.push(message)) socket.pause();
  }
  if (isOneWay) stream.resume();
  else socket.on('message', receive);

  let unsentPongs = 0;
  socket.on('ping', (data) => {
    if (unsentPongs >= MAX_UNSENT_PONGS) return;
    unsentPongs++;
    socket.pong(data, false, () => unsentPongs--);
  });
  // After an error, `ws` closes the connection with the code that says why.
  socket.on('error', () => {}).on('close', () => stream.push(null));
  return stream.on('error', () => {});
}
