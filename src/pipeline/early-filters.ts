import type { OutgoingHttpHeaders } from 'node:http';
import type { ApiRequest } from '../endpoints/api-request.ts';
import { sendText } from '../endpoints/send.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { messageOf, quote } from '../machinery/errors/status-error.ts';

const CORS_HEADERS = {
  'access-control-allow-methods': 'POST, GET, OPTIONS, PUT, DELETE, PATCH',
  'access-control-allow-headers':
    'Content-Type, Content-Length, Accept-Encoding, X-CSRF-Token, Authorization, X-Requested-With, If-Modified-Since',
  'access-control-expose-headers': 'Date',
  'access-control-allow-credentials': 'true',
};

const ANSWERED_WHILE_DRAINING = new Set(['healthz', 'livez', 'readyz', 'metrics']);

export function sendTooMany(request: ApiRequest, retryAfterSeconds: number, text: string): void {
  request.extraHeaders = { ...request.extraHeaders, 'retry-after': String(retryAfterSeconds) };
  sendText(request, 429, `${text}\n`);
}

/** CORS, HSTS and the refusal of requests during a shutdown. They come before authentication. */
export class EarlyFilters {
  /** From now on, requests are sent to other servers. */
  isDraining = false;

  private constructor(
    private readonly always: OutgoingHttpHeaders | undefined,
    private readonly allowsOrigin: ((origin: string) => boolean) | undefined,
  ) {}

  static async of(hsts: readonly string[], corsOrigins: readonly string[]): Promise<EarlyFilters> {
    return new EarlyFilters(
      hsts.length > 0 ? { 'strict-transport-security': hsts.join('; ') } : undefined,
      corsOrigins.length > 0 ? await compileOrigins(corsOrigins) : undefined,
    );
  }

  /** Adds to the headers of the answer. Returns false if it has also sent that. */
  pass(request: ApiRequest): boolean {
    const { exchange } = request;
    request.extraHeaders = this.always;
    const origin = this.allowsOrigin && request.header('origin');
    if (origin && this.allowsOrigin?.(origin)) {
      request.extraHeaders = { ...this.always, ...CORS_HEADERS, 'access-control-allow-origin': origin };
      if (exchange.method === 'OPTIONS') exchange.send(204, request.responseHeaders());
    }
    if (this.isDraining && !ANSWERED_WHILE_DRAINING.has(request.url.segments[0] ?? '')) {
      exchange.retireConnection();
      sendTooMany(request, 5, 'The apiserver is shutting down, please try again later.');
    }
    return exchange.status === 0;
  }
}

async function compileOrigins(patterns: readonly string[]): Promise<(origin: string) => boolean> {
  const { RE2JS } = await import('re2js');
  const compiled = patterns.map((pattern) => {
    try {
      // Otherwise example.com would also let in example.com.evil.test.
      if (!/\^|\/\//.test(pattern) || !/[$:]/.test(pattern))
        throw new Error('it must pin the start of the host with ^ or //, and its end with $ or :');
      return RE2JS.compile(pattern);
    } catch (error) {
      throw new StartError(`--cors-allowed-origins has the invalid expression ${quote(pattern)}: ${messageOf(error)}`);
    }
  });
  return (origin) => compiled.some((pattern) => pattern.matcher(origin).find());
}
