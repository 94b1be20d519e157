import type { Destination } from '../contracts/destination.ts';
import type { Api } from '../endpoints/api.ts';
import type { ApiRequest } from '../endpoints/api-request.ts';
import { encodeQuery, escapePath } from '../endpoints/query.ts';
import { sendText } from '../endpoints/send.ts';
import { untilShutdown } from '../endpoints/until-shutdown.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import { joinHostPort } from '../machinery/host-port.ts';
import { onward, relay } from '../net/relay.ts';
import { identityHeaders } from './backend.ts';
import type { RemoteApi } from './remote-api.ts';
import { availabilityOf } from './resource.ts';

function destinationOf({ apiService, backend }: RemoteApi): Destination | undefined {
  try {
    return availabilityOf(apiService)?.status === 'True' ? backend.destination() : undefined;
  } catch {
    return undefined;
  }
}

/** Passes an authorized request to a backend, and names its user in headers. */
export async function proxy(api: Api, request: ApiRequest, remote: RemoteApi): Promise<void> {
  const { exchange, user, auditId, signal } = request;
  const destination = destinationOf(remote);
  if (!destination) return sendText(request, 503, 'service unavailable\n');

  const call = onward(exchange, api.namesUser);
  // Written anew from what was authorized, so that the backend cannot read it another way.
  const path = escapePath(request.access.path) + encodeQuery(request.query);
  const forwarded = {
    'x-forwarded-uri': escapePath(request.access.path),
    'x-forwarded-host': joinHostPort(destination.host, destination.port),
    'x-forwarded-proto': 'https',
  };
  const named = api.catalog.features.has('RemoteRequestHeaderUID') ? user : { ...user, uid: undefined };
  const headers = {
    ...call.headers,
    ...request.trace.headers,
    ...forwarded,
    ...identityHeaders(named),
    'audit-id': auditId,
  };
  await untilShutdown(api, request, async () => {
    const opened = await api.outbound.open(destination, { ...call, headers, path, signal }).catch(messageOf);
    if (typeof opened === 'string') {
      request.throwIfCancelled();
      return sendText(request, 503, `error trying to reach service: ${opened}\n`);
    }
    const { statusCode = 0, headers: answered } = opened.response;
    // A client would follow it with its credentials.
    if (statusCode >= 300 && statusCode < 400 && answered.location) {
      opened.response.destroy();
      return sendText(request, 502, 'the backend attempted to redirect this request, which is not permitted');
    }
    if (opened.tunnel) request.onTunnel?.();
    await relay(exchange, opened, request.responseHeaders());
  });
}
