import type { Destination, Tls } from '../contracts/destination.ts';
import type { Answer, Call, Outbound } from './outbound.ts';

const MAX_CALLS = 10;
/** These repeat the request as it was. The others turn it into a GET. */
const REPEATING = [307, 308];
const REDIRECTS = [301, 302, 303, ...REPEATING];

export interface UrlCall extends Omit<Call, 'path' | 'body'> {
  readonly url: URL;
  readonly body?: string;
  /** Is also asked where each redirect leads. */
  destinationOf(url: URL): Destination;
}

export function destinationOf(url: URL, tls: Tls = {}): Destination {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const isSecure = url.protocol === 'https:';
  return { host, port: Number(url.port || (isSecure ? 443 : 80)), tls: isSecure ? tls : undefined };
}

function redirected(call: UrlCall, status: number, location: string): UrlCall {
  const url = new URL(location, call.url);
  // A review can hold a Secret or a token, and its answer is believed.
  if (url.protocol !== 'https:' && url.protocol !== call.url.protocol)
    throw new Error(`a redirect to ${url.protocol} is not followed`);
  const { authorization: _, ...anonymous } = call.headers ?? {};
  const headers = url.hostname === call.url.hostname ? call.headers : anonymous;
  return { ...call, url, headers, ...(!REPEATING.includes(status) && { method: 'GET', body: undefined }) };
}

/** Follows redirects as Go's client does, but never out of TLS, and with no credentials to another host. */
export async function fetchFollowing(outbound: Outbound, first: UrlCall): Promise<Answer> {
  let call = first;
  for (let calls = 0; calls < MAX_CALLS; calls++) {
    const { url, method, body, signal } = call;
    const [path, headers] = [url.pathname + url.search, { host: url.host, ...call.headers }];
    const answer = await outbound.fetch(call.destinationOf(url), { method, path, headers, body, signal });
    const { location } = answer.headers;
    if (!location || !REDIRECTS.includes(answer.status)) return answer;
    call = redirected(call, answer.status, location);
  }
  throw new Error(`stopped after ${MAX_CALLS} redirects`);
}
