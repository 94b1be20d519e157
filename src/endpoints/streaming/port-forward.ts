// Port forwarding over WebSocket, whose messages are the bytes of a SPDY session between the client and the kubelet.
import { onward, relay, splice } from '../../net/relay.ts';
import { acceptWebSocket } from '../../net/websocket.ts';
import { offeredProtocols } from '../../net/websocket-request.ts';
import { sendText } from '../send.ts';
import { isTunnelling, type Located, TUNNELLED } from './stream-handler.ts';
import { dialUpgrade } from './upgrade.ts';

export async function tunnelPorts(located: Located): Promise<void> {
  const { request } = located;
  const { exchange } = request;
  const offered = offeredProtocols(exchange).filter(isTunnelling);
  const headers = {
    ...onward(exchange, (name) => name.startsWith('sec-websocket-')).headers,
    upgrade: 'SPDY/3.1',
    'x-stream-protocol-version': offered.map((protocol) => protocol.slice(TUNNELLED.length)),
  };
  const opened = await dialUpgrade(located, { method: 'POST', headers });
  const { response, tunnel } = opened;
  if (!tunnel) return relay(exchange, opened, request.responseHeaders());
  try {
    if (response.headers.upgrade?.toUpperCase() !== 'SPDY/3.1')
      return sendText(request, 500, 'unable to upgrade: missing upgrade headers in response\n');
    const protocol = offered.find((each) => each === TUNNELLED + response.headers['x-stream-protocol-version']);
    const client = acceptWebSocket(exchange, { protocol });
    if (client) await splice(client, tunnel);
  } finally {
    tunnel.destroy();
  }
}
