// An upgrade that keelson does not look into: SPDY, the older WebSocket protocols, and whatever a proxy is asked for.
import type { Duplex } from 'node:stream';
import { messageOf, unclassified } from '../../machinery/errors/status-error.ts';
import type { Call, Opened } from '../../net/outbound.ts';
import { onward, relay } from '../../net/relay.ts';
import { throttle } from '../../net/throttle.ts';
import type { Located } from './stream-handler.ts';

export async function passUpgrade(located: Located): Promise<void> {
  const { api, request } = located;
  const call = onward(request.exchange, api.namesUser);
  await relay(request.exchange, await dialUpgrade(located, call), request.responseHeaders());
}

/** Resolves to a tunnel, or to a refusal that the client may be shown. */
export async function dialUpgrade(located: Located, call: Omit<Call, 'path' | 'signal'>): Promise<Opened> {
  const { api, location, signal } = located;
  const { response, tunnel } = await api.outbound
    .open(location, { ...call, path: location.path ?? '/', signal })
    .catch((error) => {
      throw unclassified(`error dialing backend: ${messageOf(error)}`);
    });
  if (tunnel) return { response, tunnel: withinRate(located, tunnel) };
  const { statusCode = 0 } = response;
  if (statusCode >= 400) return { response };
  // A client would follow a redirect with its credentials, wherever the node sent it.
  response.destroy();
  throw unclassified(`invalid upgrade response: status code ${statusCode}`);
}

export function withinRate({ api }: Located, tunnel: Duplex): Duplex {
  const { maxBytesPerSecond } = api.registry.env.kubelets;
  return maxBytesPerSecond ? throttle(tunnel, maxBytesPerSecond) : tunnel;
}
