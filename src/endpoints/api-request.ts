import { randomUUID } from 'node:crypto';
import type { OutgoingHttpHeaders } from 'node:http';
import type { Trail } from '../audit/trail.ts';
import type { Access } from '../contracts/authorizer.ts';
import type { Context } from '../contracts/context.ts';
import { anonymousUser, type User } from '../contracts/user.ts';
import type { Ticket } from '../flowcontrol/limiter.ts';
import { timedOut } from '../machinery/errors/status-error.ts';
import type { Exchange } from '../net/exchange.ts';
import { Trace } from '../observability/trace.ts';
import type { Target } from '../registry/target.ts';
import type { Watcher } from '../registry/watcher-index.ts';
import type { Catalog } from '../releases/catalog.ts';
import { type Pace, paceOf } from '../turns/pace.ts';
import { type ParsedUrl, parseUrl } from './parse-url.ts';
import { warningHeaders } from './warnings.ts';

const CONNECTIONS = new Set(['attach', 'exec', 'proxy', 'log', 'portforward']);

/** One for all, since every request that made a signal ends by firing it, and an error's stack is costly. */
const CANCELLED = timedOut();

/** The metrics of the watches of one resource. */
export interface WatchSeries {
  sent(eventBytes: number): void;
  /** The objects that existed at the start have been sent. */
  listed(milliseconds: number): void;
}

/** A request on its way through the handler chain. */
export class ApiRequest implements Context {
  readonly trace: Trace = new Trace();
  readonly url: ParsedUrl;
  readonly access: Access;
  readonly query: URLSearchParams;
  readonly auditId: string;
  user: User = anonymousUser;
  /** Absent unless the request is audited. */
  audit: Trail | undefined;
  readonly receivedAt: number = Date.now();
  /** The same moment, on a clock that is never set back. */
  readonly startedAt: number = performance.now();
  /** On the clock of `performance.now()`. A watch has none. */
  deadline: number;
  /** Its place among the requests that have a deadline. */
  slot = -1;
  /** Logs, exec, a proxy and their like, which flow control leaves alone. */
  readonly isConnection: boolean;
  readonly isLongRunning: boolean;
  ticket: Ticket | undefined;
  /** Present once it has reached a resource's handler. */
  target: Target | undefined;
  /** Present once its watch has begun. */
  watcher: Watcher | undefined;
  /** Present for a watch that has been authorized. */
  watchSeries: WatchSeries | undefined;
  /** The length of its answer's body so far. */
  sentBytes = 0;
  /** For the test kit: a create has its name in its body, and waits for this once that is read. */
  onNamed: ((name: string) => Promise<void>) | undefined;
  /** To be called when another server has switched protocols, which ends its deadline and frees its seats. */
  onTunnel: (() => void) | undefined;
  /** A large answer is compressed if the client takes that. */
  mayCompress = true;
  extraHeaders: OutgoingHttpHeaders | undefined;
  /** What is to go in its audit event, if it turns out to have one. */
  earlyAnnotations: [key: string, value: string][] | undefined;
  private isCancelled = false;
  private cancelling: AbortController | undefined;
  private warnings: Set<string> | undefined;

  constructor(
    readonly exchange: Exchange,
    timeoutMs: number,
    private readonly catalog: Catalog,
  ) {
    this.url = parseUrl(exchange.method, exchange.url, catalog.features);
    this.access = this.url.access;
    this.query = this.url.query;
    this.auditId = this.header('audit-id') || randomUUID();
    this.deadline = this.startedAt + timeoutMs;
    const { verb, subresource } = this.access;
    this.isConnection = subresource !== '' && CONNECTIONS.has(subresource);
    this.isLongRunning = verb === 'watch' || this.isConnection || this.access.path.startsWith('/debug/pprof/');
  }

  get signal(): AbortSignal {
    if (!this.cancelling) {
      this.cancelling = new AbortController();
      if (this.isCancelled) this.cancel();
      else this.exchange.onClose(() => this.cancel());
    }
    return this.cancelling.signal;
  }

  cancel(): void {
    this.isCancelled = true;
    this.cancelling?.abort(CANCELLED);
  }

  throwIfCancelled(): void {
    if (this.isCancelled || this.exchange.isClosed) throw timedOut();
  }

  get pace(): Pace {
    return this.ticket?.pace ?? paceOf(`user ${this.user.name}`);
  }

  header(name: string): string {
    return (this.exchange.headers[name] as string | undefined) ?? '';
  }

  readonly warn = (message: string): void => {
    this.warnings = (this.warnings ?? new Set()).add(this.catalog.wording.text(message));
  };

  annotate(key: string, value: string): void {
    if (this.audit) this.audit.annotate(key, value);
    else this.earlyAnnotations = [...(this.earlyAnnotations ?? []), [key, value]];
  }

  /** The headers of every answer. */
  responseHeaders(contentType?: string): OutgoingHttpHeaders {
    const headers: OutgoingHttpHeaders = { 'audit-id': this.auditId, 'cache-control': 'no-cache, private' };
    if (contentType) headers['content-type'] = contentType;
    if (this.ticket?.schema) {
      headers['x-kubernetes-pf-flowschema-uid'] = this.ticket.schema.uid;
      headers['x-kubernetes-pf-prioritylevel-uid'] = this.ticket.level?.uid;
    }
    if (this.extraHeaders) Object.assign(headers, this.extraHeaders);
    if (this.warnings) Object.assign(headers, { warning: warningHeaders(this.warnings) });
    return headers;
  }
}
