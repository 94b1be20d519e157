import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiRequest } from '../endpoints/api-request.ts';
import { sendError } from '../endpoints/serialize.ts';
import { timedOut } from '../machinery/errors/status-error.ts';
import { describeFault, type Logger } from '../observability/log.ts';
import type { Catalog } from '../releases/catalog.ts';
import { Deadlines } from '../turns/deadlines.ts';
import { logRequest } from './request-log.ts';
import type { RequestMetrics } from './request-metrics.ts';

/** The beginning and the end of every request, whether its handler ends it or its deadline does. */
export class InFlight {
  private readonly deadlines = new Deadlines<ApiRequest>((request) => void this.expire(request));

  constructor(
    private readonly log: Logger,
    private readonly catalog: Catalog,
    private readonly metrics: RequestMetrics,
  ) {}

  begin(request: ApiRequest): void {
    this.metrics.received(request);
    if (!request.isLongRunning) this.deadlines.add(request);
    if (request.exchange.upgrade) request.onTunnel = () => this.release(request);
  }

  end(request: ApiRequest): void {
    this.release(request);
    request.audit?.end();
    if (request.isLongRunning) this.reportOnClose(request);
    else this.report(request);
  }

  /** Resolves when all that are left are long-running, or after `patienceMs`. */
  async drained(patienceMs: number): Promise<void> {
    for (const until = performance.now() + patienceMs; this.deadlines.size > 0 && performance.now() < until; )
      await sleep(20);
  }

  stop(): void {
    this.deadlines.stop();
  }

  private release(request: ApiRequest): void {
    this.deadlines.remove(request);
    request.ticket?.release();
  }

  /** Whatever the handler waits for is cancelled, and whatever it still sends is dropped. */
  private async expire(request: ApiRequest): Promise<void> {
    const { exchange, trace } = request;
    trace.isTimedOut = true;
    request.cancel();
    this.metrics.terminated(request, 504);
    try {
      if (exchange.isAnswered) exchange.abort();
      else await sendError(request, this.catalog, timedOut());
    } catch (error) {
      this.log.error('An error could not be sent', { err: describeFault(error) });
      exchange.abort();
    }
    this.end(request);
  }

  private reportOnClose(request: ApiRequest): void {
    request.exchange.onClose(() => this.report(request));
  }

  private report(request: ApiRequest): void {
    const { exchange, trace } = request;
    const milliseconds = trace.finish();
    this.metrics.ended(request, exchange.status, milliseconds);
    logRequest(this.log, request, exchange.status, milliseconds);
  }
}
