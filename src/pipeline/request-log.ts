import type { ApiRequest } from '../endpoints/api-request.ts';
import { joinHostPort } from '../machinery/host-port.ts';
import { headerText } from '../net/exchange.ts';
import type { Logger } from '../observability/log.ts';
import { formatMs } from '../observability/trace.ts';
import { scopeOf, verbOf } from './request-labels.ts';

const SLOW_MS = 500;
const REQUEST_LEVEL = 3;
const MAX_FIELD_LENGTH = 1024;

const shown = (header: string): string => headerText(header.slice(0, MAX_FIELD_LENGTH));

/** For a request that has ended: a trace if it was slow, and a line if the log is verbose. */
export function logRequest(log: Logger, request: ApiRequest, status: number, milliseconds: number): void {
  // One that was shed did nothing but wait, and a flood would fill the log with those.
  if (milliseconds > SLOW_MS && !request.isLongRunning && status !== 429 && status !== 101) logTrace(log, request);
  if ((log.verbosity ?? 0) < REQUEST_LEVEL) return;
  const { exchange, ticket } = request;
  const { remoteAddress = '', remotePort = 0 } = exchange.socket;
  const fields = {
    verb: verbOf(request),
    URI: shown(exchange.url),
    latency: formatMs(milliseconds),
    userAgent: shown(request.header('user-agent')),
    'audit-ID': shown(request.auditId),
    srcIP: joinHostPort(remoteAddress, remotePort),
    apf_pl: ticket?.level?.name,
    apf_fs: ticket?.schema?.name,
    ...(status === 101 ? { hijacked: true } : { resp: status }),
  };
  log.info('HTTP', fields, REQUEST_LEVEL);
}

function logTrace(log: Logger, request: ApiRequest): void {
  const { exchange, access } = request;
  const name =
    access.verb === 'deletecollection' ? 'Delete' : access.verb.replace(/^./, (first) => first.toUpperCase());
  const fields = {
    accept: shown(request.header('accept')),
    'audit-id': shown(request.auditId),
    client: exchange.socket.remoteAddress ?? '',
    protocol: exchange.socket.alpnProtocol === 'h2' ? 'HTTP/2.0' : 'HTTP/1.1',
    resource: access.resource.slice(0, MAX_FIELD_LENGTH),
    scope: scopeOf(request),
    url: access.path.slice(0, MAX_FIELD_LENGTH),
    user: request.user.name.slice(0, MAX_FIELD_LENGTH),
    'user-agent': shown(request.header('user-agent')),
    verb: verbOf(request),
  };
  log.info(request.trace.format(name.slice(0, MAX_FIELD_LENGTH), fields));
}
