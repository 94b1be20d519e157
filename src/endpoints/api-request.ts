import { randomUUID } from 'node:crypto';
import type { OutgoingHttpHeaders } from 'node:http';
import type { Trail } from '../audit/trail.ts';
import type { Access } from '../contracts/authorizer.ts';
import { anonymousUser, type User } from '../contracts/user.ts';
import type { Exchange } from '../http/exchange.ts';
import { DEFAULT_TIMEOUT_MS } from '../registry/transaction.ts';
import { type ParsedUrl, parseUrl } from './parse-url.ts';
import { warningHeaders } from './warnings.ts';

const LONG_RUNNING = new Set(['attach', 'exec', 'proxy', 'log', 'portforward']);

/** A request on its way through the handler chain. */
export class ApiRequest {
  readonly url: ParsedUrl;
  readonly access: Access;
  readonly query: URLSearchParams;
  readonly auditId: string;
  user: User = anonymousUser;
  /** Absent unless the request is audited. */
  audit: Trail | undefined;
  readonly receivedAt: number = Date.now();
  /** In milliseconds since 1970. A watch has none. */
  deadline: number = this.receivedAt + DEFAULT_TIMEOUT_MS;
  private warnings: Set<string> | undefined;

  constructor(readonly exchange: Exchange) {
    this.url = parseUrl(exchange.method, exchange.url);
    this.access = this.url.access;
    this.query = this.url.query;
    this.auditId = this.header('audit-id') || randomUUID();
  }

  get isLongRunning(): boolean {
    return this.access.verb === 'watch' || LONG_RUNNING.has(this.access.subresource) || Boolean(this.exchange.upgrade);
  }

  header(name: string): string {
    return (this.exchange.headers[name] as string | undefined) ?? '';
  }

  readonly warn = (message: string): void => {
    this.warnings = (this.warnings ?? new Set()).add(message);
  };

  /** The headers of every answer. */
  responseHeaders(contentType?: string): OutgoingHttpHeaders {
    const headers: OutgoingHttpHeaders = { 'audit-id': this.auditId, 'cache-control': 'no-cache, private' };
    if (contentType) headers['content-type'] = contentType;
    if (this.warnings) Object.assign(headers, { warning: warningHeaders(this.warnings) });
    return headers;
  }
}
