import type { Writable } from 'node:stream';
import { acceptWebSocket } from '../../net/websocket.ts';
import { offeredProtocols } from '../../net/websocket-request.ts';
import type { ApiRequest } from '../api-request.ts';
import { MEDIA_TYPES } from '../negotiate.ts';

const LENGTH_BYTES = 4;

/** Takes what a watch would write to an HTTP answer, and sends each event as one message. Absent if it was refused. */
export function openWatchSocket(request: ApiRequest, contentType: string): Writable | undefined {
  const { exchange } = request;
  const [protocol, ...others] = offeredProtocols(exchange);
  // kube-apiserver wants an Origin, whichever it is, and agrees to any subprotocol so long as it need not choose.
  const refusal = !URL.canParse(request.header('origin')) ? 403 : others.length > 0 ? 400 : undefined;
  if (refusal) return void exchange.send(refusal, request.responseHeaders());
  const messagesOf = contentType.startsWith(MEDIA_TYPES.protobuf) ? frames : lines;
  return acceptWebSocket(exchange, { protocol, isOneWay: true, messagesOf });
}

const lines = (events: Buffer): string[] => events.toString().match(/[^\n]*\n/gy) ?? [];

function frames(events: Buffer): Buffer[] {
  const found: Buffer[] = [];
  for (let at = 0; at < events.length; ) {
    const start = at + LENGTH_BYTES;
    at = start + events.readUInt32BE(at);
    found.push(events.subarray(start, at));
  }
  return found;
}
