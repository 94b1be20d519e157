import type { IncomingMessage } from 'node:http';
import { addAbortSignal, type Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { explainFailure } from '../../machinery/errors/foreign-failure.ts';
import {
  badRequest,
  internalError,
  messageOf,
  quote,
  StatusError,
  unclassified,
} from '../../machinery/errors/status-error.ts';
import { readText } from '../../net/outbound.ts';
import { relay } from '../../net/relay.ts';
import { isWebSocket, offeredProtocols } from '../../net/websocket-request.ts';
import type { Routed } from '../handlers/handler.ts';
import { type Located, urlOf } from './stream-handler.ts';

const MAX_EXPLANATION_LENGTH = 50_000;
const BINARY = 'binary.k8s.io';
const BASE64 = 'base64.binary.k8s.io';

export async function readLogs(located: Located): Promise<void> {
  const { api, request, location, signal } = located;
  const opened = await api.outbound.open(location, { path: location.path ?? '/', signal }).catch((error) => {
    throw unclassified(`Get ${quote(urlOf(location))}: ${messageOf(error)}`);
  });
  opened.tunnel?.destroy();
  await requireSuccess(located, opened.response);
  if (isWebSocket(request.exchange)) return sendAsMessages(located, opened.response);
  opened.response.headers = {};
  await relay(request.exchange, opened, request.responseHeaders('text/plain'));
}

/** For logs that no other server holds. */
export async function sendLogs(routed: Routed, logs: Readable): Promise<void> {
  const { request } = routed;
  addAbortSignal(request.signal, logs).on('error', () => {});
  if (isWebSocket(request.exchange)) return sendAsMessages(routed, logs);
  await pipeline(logs, request.exchange.open(200, request.responseHeaders('text/plain'))).catch(() => {});
}

async function requireSuccess({ target, name }: Located, response: IncomingMessage): Promise<void> {
  const { statusCode = 0 } = response;
  if (statusCode >= 200 && statusCode <= 206) return;
  const text = (await readText(response)).slice(0, MAX_EXPLANATION_LENGTH);
  if (statusCode === 500) throw internalError(text);
  if (statusCode === 400) throw badRequest(text);
  const kind = `${target.resource.info.name}/${target.subresource}`;
  const { reason, message } = explainFailure(statusCode, text);
  throw new StatusError(statusCode, reason, `${message} ( ${kind} ${name})`, { name, kind });
}

async function sendAsMessages({ request }: Routed, logs: Readable): Promise<void> {
  const { exchange } = request;
  const offered = offeredProtocols(exchange);
  const protocol = offered.find((each) => each === BINARY || each === BASE64);
  if (offered.length > 0 && !protocol) return exchange.send(403, request.responseHeaders());
  const { acceptWebSocket } = await import('../../net/websocket.ts');
  const messagesOf = (bytes: Buffer): (Buffer | string)[] => [protocol === BASE64 ? bytes.toString('base64') : bytes];
  const client = acceptWebSocket(exchange, { protocol, isOneWay: true, messagesOf });
  if (!client) return;
  // Tells the client that the log is open, though it may have nothing to say for a long time.
  client.write(Buffer.alloc(0));
  // Whichever side fails, the other is closed, and nobody is left to tell.
  await pipeline(logs, client).catch(() => {});
}
