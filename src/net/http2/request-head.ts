// What RFC 9113, section 8, asks of a request's fields.
import type { IncomingHttpHeaders } from 'node:http';

const PSEUDO = new Set([':method', ':scheme', ':authority', ':path']);
const OF_CONNECTIONS = new Set(['connection', 'keep-alive', 'proxy-connection', 'transfer-encoding', 'upgrade']);
/** Of several, the first counts, as with HTTP/1.1. */
const SINGLE = new Set(['authorization', 'content-type', 'host', 'user-agent', 'if-none-match', 'if-modified-since']);
const METHOD = /^[-!#$%&'*+.^_`|~\w]+$/;
const PATH = /^(?:\/[^\t ]*|\*)$/;

/** Inherits nothing, like `Object.create(null)`, but V8 keeps it in its quick form. */
class Headers {}
Object.setPrototypeOf(Headers.prototype, null);
Reflect.deleteProperty(Headers.prototype, 'constructor');

/** Of names and values in turn. `undefined` if the request is malformed. */
export function requestHeaders(list: readonly string[], hasBody: boolean): IncomingHttpHeaders | undefined {
  const headers = new Headers() as Record<string, string | undefined>;
  let isAmongPseudo = true;
  for (let index = 0; index < list.length; index += 2) {
    const name = list[index] as string;
    const value = list[index + 1] as string;
    const earlier = headers[name];
    if (name[0] !== ':') isAmongPseudo = false;
    else if (!isAmongPseudo || !PSEUDO.has(name) || earlier !== undefined) return undefined;
    if (OF_CONNECTIONS.has(name)) return undefined;
    if (earlier === undefined) headers[name] = value;
    else if (!SINGLE.has(name)) headers[name] = earlier + (name === 'cookie' ? '; ' : ', ') + value;
  }
  const { te, 'content-length': length } = headers;
  const isValid =
    METHOD.test(headers[':method'] ?? '') &&
    PATH.test(headers[':path'] ?? '') &&
    headers[':scheme'] !== undefined &&
    (te === undefined || te === 'trailers') &&
    (length === undefined || (hasBody ? /^\d{1,15}$/.test(length) : length === '0'));
  return isValid ? headers : undefined;
}
