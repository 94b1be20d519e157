// Subresources that another server answers: a kubelet, a pod or a Service's endpoint.

import type { IncomingMessage } from 'node:http';
import { type Opened, readText } from '../../http/outbound.ts';
import { onward, relay } from '../../http/relay.ts';
import { explainFailure } from '../../machinery/errors/foreign-failure.ts';
import {
  badRequest,
  internalError,
  messageOf,
  quote,
  StatusError,
  unavailable,
  unclassified,
} from '../../machinery/errors/status-error.ts';
import { joinHostPort } from '../../machinery/host-port.ts';
import { asObject } from '../../machinery/object.ts';
import type { Connection, Location } from '../../registry/connection.ts';
import { Attempt } from '../../registry/verbs/request.ts';
import { onBehalfOf } from '../on-behalf.ts';
import { decodeQuery } from '../query-object.ts';
import { type Routed, writeRequestOf } from './handler.ts';

const MAX_EXPLANATION_LENGTH = 50_000;

export async function handleConnect(routed: Routed, connection: Connection): Promise<void> {
  const { api, request, target } = routed;
  const { registry } = api;
  const options = decodeQuery(
    api.catalog.kind(target.apiVersion, connection.optionsKind ?? target.kind),
    request.query,
  );
  if (connection.carries === 'proxy') options.path = proxiedPath(routed);
  if (connection.carries !== 'text') {
    const object = asObject({ ...options, apiVersion: target.apiVersion, kind: target.kind });
    const asked = new Attempt(registry, writeRequestOf(routed, {})).forAdmission('CONNECT', object, undefined);
    await registry.admission.mutate(asked);
    await registry.admission.validate(asked);
  }

  const location = connection.locate(routed, options, registry.env);
  if (!location) return request.exchange.send(204, request.responseHeaders());
  if (connection.carries === 'upgrade' && !request.exchange.upgrade) throw badRequest('Upgrade request required');
  const serve = { text: readFrom, upgrade: tunnelTo, proxy: proxyTo }[connection.carries];
  await onBehalfOf(api, request, (signal) => serve(routed, location, signal));
}

const urlOf = ({ tls, host, port, path }: Location): string =>
  `${tls ? 'https' : 'http'}://${joinHostPort(host, port)}${path}`;

async function readFrom(routed: Routed, location: Location, signal: AbortSignal): Promise<void> {
  const { api, request } = routed;
  const opened = await api.outbound.open(location, { path: location.path ?? '/', signal }).catch((error) => {
    throw unclassified(`Get ${quote(urlOf(location))}: ${messageOf(error)}`);
  });
  await requireSuccess(routed, opened.response);
  opened.response.headers = {};
  await relay(request.exchange, opened, request.responseHeaders('text/plain'));
}

async function requireSuccess({ target, name }: Routed, response: IncomingMessage): Promise<void> {
  const { statusCode = 0 } = response;
  if (statusCode >= 200 && statusCode <= 206) return;
  const text = (await readText(response)).slice(0, MAX_EXPLANATION_LENGTH);
  if (statusCode === 500) throw internalError(text);
  if (statusCode === 400) throw badRequest(text);
  const kind = `${target.resource.info.name}/${target.subresource}`;
  const { reason, message } = explainFailure(statusCode, text);
  throw new StatusError(statusCode, reason, `${message} ( ${kind} ${name})`, { name, kind });
}

async function tunnelTo({ api, request }: Routed, location: Location, signal: AbortSignal): Promise<void> {
  const call = { ...onward(request.exchange), path: location.path ?? '/', signal };
  const opened = await api.outbound.open(location, call).catch((error) => {
    throw unclassified(`error dialing backend: ${messageOf(error)}`);
  });
  refuseRedirect(opened);
  await relay(request.exchange, opened, request.responseHeaders());
}

/** A client would follow it with its credentials, wherever the node sent it. */
function refuseRedirect({ response }: Opened): void {
  const { statusCode = 0 } = response;
  if (statusCode < 300 || statusCode > 399) return;
  response.destroy();
  throw unclassified(`invalid upgrade response: status code ${statusCode}`);
}

/** What follows `proxy` in the URL. */
function proxiedPath({ request }: Routed): string {
  const rest = request.url.parts.slice(3).map((part) => `/${part}`);
  return `${rest.join('')}${request.access.path.endsWith('/') ? '/' : ''}`;
}

async function proxyTo(routed: Routed, location: Location, signal: AbortSignal): Promise<void> {
  const { exchange, url } = routed.request;
  const own = routed.request.responseHeaders();
  const escapePath = (path: string): string => encodeURI(path).replace(/[?#]/g, encodeURIComponent);
  const prefix = escapePath(`/${url.segments.slice(0, url.segments.length - url.parts.length + 3).join('/')}`);
  const path = escapePath(proxiedPath(routed));
  const query = /\?.*/s.exec(exchange.url)?.[0] ?? '';
  const host = await admittedHost(location);
  // Relative links in a page only work below a slash.
  if (!path && !exchange.upgrade && (exchange.method === 'GET' || exchange.method === 'HEAD'))
    return exchange.send(301, { ...own, location: `${prefix}/${query}` });

  const call = onward(exchange);
  const headers = { ...call.headers, 'x-forwarded-uri': prefix + path };
  const destination = { ...location, host, tls: location.tls && { serverName: location.host, ...location.tls } };
  const opened = await routed.api.outbound
    .open(destination, { ...call, headers, path: (path || '/') + query, signal })
    .catch((error) => {
      throw unavailable(`error trying to reach service: ${messageOf(error)}`);
    });
  const answered = opened.response.headers;
  if (answered.location && /^\/(?!\/)/.test(answered.location) && !answered.location.startsWith(prefix))
    answered.location = prefix + answered.location;
  await relay(exchange, opened, own);
}

/** The address that was checked is the one that is dialled, whatever the name resolves to a moment later. */
async function admittedHost({ host, admits }: Location): Promise<string> {
  if (!admits) return host;
  const { lookup } = await import('node:dns/promises');
  const { address } = await lookup(host).catch((error) => {
    throw badRequest(messageOf(error));
  });
  admits(address);
  return address;
}
