// Subresources that another server answers: a kubelet, a pod or a Service's endpoint.

import { Readable } from 'node:stream';
import { badRequest, forbidden, unclassified } from '../../machinery/errors/status-error.ts';
import type { JsonObject } from '../../machinery/json/value.ts';
import { asJson, asObject } from '../../machinery/object.ts';
import { isWebSocket, offeredProtocols } from '../../net/websocket-request.ts';
import type { Connection } from '../../registry/connection.ts';
import { Attempt } from '../../registry/verbs/request.ts';
import { decodeQuery } from '../query-object.ts';
import { isTunnelling, type StreamHandler, TERMINAL_PROTOCOL } from '../streaming/stream-handler.ts';
import { untilShutdown } from '../until-shutdown.ts';
import { type Routed, writeRequestOf } from './handler.ts';

export async function handleConnect(routed: Routed, connection: Connection): Promise<void> {
  const { api, request, target } = routed;
  const { carries, optionsKind = target.kind } = connection;
  if (carries !== 'text' && request.query.has('dryRun')) throw badRequest('dryRun is not supported');
  const asked = decodeQuery(api.catalog.kind(target.apiVersion, optionsKind), request.query);
  if (carries === 'proxy') asked.path = proxiedPath(routed);
  const options = carries === 'text' ? asked : await admit(routed, asked);

  if (carries === 'terminal' || carries === 'ports') await authorizeAsCreate(routed);

  const location = connection.locate(routed, options, api.registry.env);
  if (!location) return request.exchange.send(204, request.responseHeaders());
  await untilShutdown(api, request, async () => {
    if (location instanceof Readable) return (await import('../streaming/logs.ts')).sendLogs(routed, location);
    const carry = await carrierOf(routed, connection);
    await carry({ ...routed, location, options, signal: request.signal });
  });
}

/** A WebSocket opens with a GET, and the right to read must not be enough to run a command. */
async function authorizeAsCreate({ api, request }: Routed): Promise<void> {
  const { features, authorizer } = api.registry.env;
  const { access, user } = request;
  if (access.verb === 'create' || !features.has('AuthorizePodWebsocketUpgradeCreatePermission')) return;
  const { verdict, reason, error } = await authorizer.authorize(user, { ...access, verb: 'create' }, request);
  if (error) throw unclassified(error);
  if (verdict !== 'allow') throw forbidden({ group: access.group, name: access.resource }, access.name, reason);
}

/** Resolves to the options as mutating admission has left them. */
async function admit(routed: Routed, options: JsonObject): Promise<JsonObject> {
  const { registry } = routed.api;
  const { apiVersion, kind } = routed.target;
  const object = asObject({ ...options, apiVersion, kind });
  const asked = new Attempt(registry, writeRequestOf(routed, {})).forAdmission('CONNECT', object, undefined);
  await registry.admission.mutate(asked);
  await registry.admission.validate(asked);
  return asJson(asked.object ?? object);
}

async function carrierOf({ api, request: { exchange } }: Routed, { carries }: Connection): Promise<StreamHandler> {
  if (carries === 'text') return (await import('../streaming/logs.ts')).readLogs;
  if (carries === 'proxy') return (await import('../streaming/proxy.ts')).proxy;
  if (!exchange.upgrade) throw badRequest('Upgrade request required');
  const { features } = api.registry.env;
  const offered = isWebSocket(exchange) ? offeredProtocols(exchange) : [];
  if (
    carries === 'terminal' &&
    offered.includes(TERMINAL_PROTOCOL) &&
    features.has('TranslateStreamCloseWebsocketRequests')
  )
    return (await import('../streaming/terminal.ts')).translateTerminal;
  if (carries === 'ports' && offered.some(isTunnelling) && features.has('PortForwardWebsockets'))
    return (await import('../streaming/port-forward.ts')).tunnelPorts;
  return (await import('../streaming/upgrade.ts')).passUpgrade;
}

/** What follows `proxy` in the URL. */
function proxiedPath({ request }: Routed): string {
  const joined = request.url.shape?.rest.join('/') ?? '';
  const path = joined === '' || joined.startsWith('/') ? joined : `/${joined}`;
  return request.access.path.endsWith('/') ? `${path}/` : path;
}
