// Passing a request on to another server, and its answer back.
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Duplex, Readable } from 'node:stream';
import type { Exchange } from './exchange.ts';
import type { Call, Opened } from './outbound.ts';

const HOP_BY_HOP = /^(?::.*|connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings)$/;
/** What names the caller to keelson is not for the next server to see or believe. */
const IDENTITY = /^(?:authorization|impersonate-.*|x-remote-.*)$/;

function endToEnd(headers: IncomingHttpHeaders, isWithheld: (name: string) => boolean): OutgoingHttpHeaders {
  const named = new Set(headers.connection?.toLowerCase().split(/\s*,\s*/));
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name) && !named.has(name) && !isWithheld(name)),
  );
}

/** The client's request, as the next server should get it. `namesUser` knows a front proxy's own headers. */
export function onward(exchange: Exchange, namesUser: (name: string) => boolean): Omit<Call, 'path' | 'signal'> {
  const { method, hasBody, socket } = exchange;
  const headers = endToEnd(
    exchange.headers,
    (name) => name === 'host' || name === 'expect' || IDENTITY.test(name) || namesUser(name),
  );
  headers['x-forwarded-for'] = [headers['x-forwarded-for'], socket.remoteAddress].filter(Boolean).join(', ');
  if (exchange.upgrade) Object.assign(headers, { connection: 'Upgrade', upgrade: exchange.headers.upgrade });
  // Node would send the body of a GET or a DELETE with no framing, to be read as a second request.
  if (hasBody && !headers['content-length']) headers['transfer-encoding'] = 'chunked';
  if (!hasBody && headers['content-length']) headers['content-length'] = 0;
  return { method, headers, body: hasBody ? exchange.streamBody() : undefined };
}

/** Resolves when the answer, or the tunnel, has ended for any reason. `own` gives way to the other server's headers. */
export async function relay(
  exchange: Exchange,
  { response, tunnel }: Opened,
  own: OutgoingHttpHeaders,
  body: Readable = response,
): Promise<void> {
  const client = tunnel && exchange.upgrade?.();
  if (tunnel && client) {
    const { rawHeaders } = response;
    const lines = rawHeaders.map((text, index) => (index % 2 === 0 ? `${text}: ` : `${text}\r\n`));
    client.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`, 'latin1');
    return splice(client, tunnel);
  }
  if (tunnel) {
    tunnel.destroy();
    throw new Error('the server switched protocols without being asked');
  }
  const sink = exchange.open(response.statusCode ?? 502, { ...own, ...endToEnd(response.headers, () => false) });
  // HTTP/2 ends the answer by itself where there can be no body.
  if (!sink.writable) return void response.resume();
  await new Promise((resolve) => {
    sink.on('close', resolve);
    body.on('error', () => exchange.abort()).pipe(sink);
  });
}

/** Joins two connections until one closes. What the other has been sent by then still goes out. */
export function splice(first: Duplex, second: Duplex): Promise<void> {
  return new Promise((resolve) => {
    const join = (from: Duplex, to: Duplex): void => {
      const finish = (): void => void to.end(() => to.destroy());
      if (from.destroyed) finish();
      from
        .on('error', () => {})
        .on('close', finish)
        .pipe(to);
    };
    join(first, second);
    join(second, first);
    second.on('close', resolve);
  });
}
