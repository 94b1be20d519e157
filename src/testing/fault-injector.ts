import { setMaxListeners } from 'node:events';
import { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiRequest } from '../endpoints/api-request.ts';
import type { Exchange } from '../http/exchange.ts';
import { expired, unavailable } from '../machinery/errors/status-error.ts';
import type { Router } from '../server/router.ts';
import type { ActiveFault, Fault } from './api.ts';
import { checkFault } from './check-fault.ts';
import { errorOf } from './fault-status.ts';
import { factsOf, matcherOf, type RequestFacts } from './request-filter.ts';

interface Armed {
  readonly fault: Fault;
  matches(request: RequestFacts): boolean;
  hits: number;
}

/** The same request, whose answer goes nowhere. */
function muted(request: ApiRequest): ApiRequest {
  const silence: Partial<Exchange> = { send() {}, open: () => new Writable({ write: (_, __, done) => done() }) };
  const exchange: Exchange = Object.assign(Object.create(request.exchange), silence);
  return Object.assign(Object.create(request), { exchange });
}

/** Stands before the router, and does to requests what the faults say. */
export class FaultInjector {
  private readonly armed = new Set<Armed>();
  private readonly watches = new Set<ApiRequest>();
  private readonly stopping = new AbortController();

  constructor() {
    setMaxListeners(0, this.stopping.signal);
  }

  add(given: Fault): ActiveFault {
    const fault = checkFault(given);
    const armed: Armed = { fault, matches: matcherOf(fault), hits: 0 };
    this.armed.add(armed);
    for (const request of fault.watch ? this.watches : []) {
      if (takes(armed, factsOf(request))) this.endWatch(request, fault);
    }
    const remove = (): void => void this.armed.delete(armed);
    return {
      get hits() {
        return armed.hits;
      },
      remove,
      [Symbol.dispose]: remove,
    };
  }

  clear(): void {
    this.armed.clear();
  }

  /** Cuts short the delays that are under way. */
  stop(): void {
    this.clear();
    this.stopping.abort();
  }

  route(request: ApiRequest, router: Router): Promise<void> | undefined {
    const facts = factsOf(request);
    const armed = [...this.armed].find((each) => takes(each, facts));
    return armed ? this.strike(request, router, armed) : this.pass(request, router);
  }

  private pass(request: ApiRequest, router: Router): Promise<void> | undefined {
    if (request.access.verb === 'watch') {
      this.watches.add(request);
      request.exchange.onClose(() => this.watches.delete(request));
    }
    return router.handle(request);
  }

  private async strike(request: ApiRequest, router: Router, armed: Armed): Promise<void> {
    const { fault } = armed;
    if (fault.watch) {
      await router.handle(request);
      return this.endWatch(request, fault);
    }
    if (fault.stored) {
      try {
        await router.handle(muted(request));
      } catch (error) {
        // Nothing was stored, so the fault is still to come.
        armed.hits--;
        throw error;
      }
    }
    await this.delay(fault);
    if (fault.status !== undefined) throw errorOf(fault.status, fault, request.access);
    if (fault.drop) request.exchange.socket.destroy();
    else if (!request.trace.isTimedOut) await this.pass(request, router);
  }

  private endWatch(request: ApiRequest, fault: Fault): void {
    const { watcher, exchange } = request;
    this.watches.delete(request);
    const end = (): void => {
      // An aggregated server's watch is only bytes that pass through.
      if (!watcher) exchange.abort();
      else if (fault.watch === 'close') watcher.end();
      else watcher.fail(expired('too old resource version: a fault was injected'));
    };
    if (fault.delayMs) this.delay(fault).then(end, end);
    else end();
  }

  private async delay({ delayMs }: Fault): Promise<void> {
    if (!delayMs) return;
    await sleep(delayMs, undefined, { signal: this.stopping.signal }).catch(() => {
      throw unavailable('the server is shutting down');
    });
  }
}

/** Counts a hit, if the request is one. */
function takes(armed: Armed, request: RequestFacts): boolean {
  if (armed.hits >= (armed.fault.times ?? Infinity) || !armed.matches(request)) return false;
  armed.hits++;
  return true;
}
