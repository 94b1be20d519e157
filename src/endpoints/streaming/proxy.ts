// The node, pod and service proxies.
import { lookup } from 'node:dns/promises';
import type { IncomingMessage } from 'node:http';
import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { badRequest, messageOf, unavailable } from '../../machinery/errors/status-error.ts';
import { joinHostPort } from '../../machinery/host-port.ts';
import { onward, relay } from '../../net/relay.ts';
import type { Location } from '../../registry/connection.ts';
import { escapePath } from '../query.ts';
import { type Mount, rewriteLink, rewritePage } from './links.ts';
import type { Located } from './stream-handler.ts';
import { dialUpgrade } from './upgrade.ts';

/** A pod does not get to say which sites may read the API server's answers. */
const CORS_HEADERS = ['credentials', 'headers', 'methods', 'origin'].map((name) => `access-control-allow-${name}`);

export async function proxy(located: Located): Promise<void> {
  const { api, request, location, options, signal } = located;
  const { exchange, url } = request;
  const own = request.responseHeaders();
  const ownSegments = url.segments.slice(0, url.segments.length - (url.shape?.rest.length ?? 0));
  const prefix = escapePath(`/${ownSegments.join('/')}`);
  const path = options.path ? escapePath(posix.join('/', String(options.path))) : '';
  const query = url.search;
  const destination = {
    ...location,
    host: await admittedHost(location),
    tls: location.tls && { serverName: location.host, ...location.tls },
    path: (path || '/') + query,
  };
  // Relative links in a page only work below a slash.
  if (!path && !exchange.upgrade && (exchange.method === 'GET' || exchange.method === 'HEAD'))
    return exchange.send(301, { ...own, location: `${prefix}/${query}` });

  const outerHost = request.header(':authority') || request.header('host');
  const asked = onward(exchange, api.namesUser);
  const call = {
    ...asked,
    headers: { ...asked.headers, ...(outerHost && { host: outerHost }), 'x-forwarded-uri': prefix + path },
  };
  if (exchange.upgrade) return relay(exchange, await dialUpgrade({ ...located, location: destination }, call), own);

  const opened = await api.outbound.open(destination, { ...call, path: destination.path, signal }).catch((error) => {
    throw unavailable(`error trying to reach service: ${messageOf(error)}`);
  });
  const body = adapt(opened.response, { prefix, outerHost, innerHost: joinHostPort(location.host, location.port) });
  await relay(exchange, opened, own, body);
}

/** Changes the answer's headers in place, and returns its body. */
function adapt(response: IncomingMessage, mount: Mount): Readable {
  const { headers } = response;
  for (const name of CORS_HEADERS) delete headers[name];
  if (headers.location) headers.location = rewriteLink(headers.location, mount);
  else if (headers['content-type']?.split(';')[0]?.trim() === 'text/html') {
    delete headers['content-length'];
    return Readable.from(rewritePage(response, headers['content-encoding'] ?? '', mount), { objectMode: false });
  }
  return response;
}

/** The address that was checked is the one that is dialled, whatever the name resolves to a moment later. */
async function admittedHost({ host, admits }: Location): Promise<string> {
  if (!admits) return host;
  const { address } = await lookup(host).catch((error) => {
    throw badRequest(messageOf(error));
  });
  admits(address);
  return address;
}
