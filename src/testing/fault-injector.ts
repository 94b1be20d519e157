import { setMaxListeners } from 'node:events';
import { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiRequest } from '../endpoints/api-request.ts';
import { expired, unavailable } from '../machinery/errors/status-error.ts';
import type { Exchange } from '../net/exchange.ts';
import type { Router } from '../pipeline/router.ts';
import type { ActiveFault, Fault } from './api.ts';
import { errorOf } from './fault-status.ts';
import { factsOf, matcherOf, type RequestFacts } from './request-filter.ts';

interface PendingFault {
  readonly fault: Fault;
  matches(request: RequestFacts): boolean;
  hits: number;
  onHit?(): void;
}

/** Sends the handler's answer nowhere, until the function that it returns is called. */
function mute(request: ApiRequest): () => void {
  const { exchange, trace } = request;
  const silence: Partial<Exchange> = {
    send: (...answer) => trace.isTimedOut && exchange.send(...answer),
    open: () => new Writable({ write: (_, __, done) => done() }),
  };
  Object.assign(request, { exchange: Object.assign(Object.create(exchange), silence) });
  return () => Object.assign(request, { exchange });
}

/** Stands before the router, and does to requests what the faults say. */
export class FaultInjector {
  /** Whether this server, and not an aggregated one, serves the request's resource. */
  isOwn: (request: ApiRequest) => boolean = () => false;
  private readonly pending = new Set<PendingFault>();
  private readonly watches = new Set<ApiRequest>();
  private readonly stopping = new AbortController();

  constructor() {
    setMaxListeners(0, this.stopping.signal);
  }

  /** `fault` has been checked. `onHit` is called whenever its count of hits changes. */
  add(fault: Fault, onHit?: () => void): ActiveFault {
    const pending: PendingFault = { fault, matches: matcherOf(fault), hits: 0, onHit };
    this.pending.add(pending);
    for (const request of fault.watch ? this.watches : []) {
      if (takes(pending, factsOf(request))) this.endWatch(request, fault);
    }
    const remove = (): void => void this.pending.delete(pending);
    return {
      get hits() {
        return pending.hits;
      },
      remove,
      [Symbol.dispose]: remove,
    };
  }

  clear(): void {
    this.pending.clear();
  }

  /** Cuts short the delays that are under way. */
  stop(): void {
    this.clear();
    this.stopping.abort();
  }

  async route(request: ApiRequest, router: Router): Promise<void> {
    const facts = factsOf(request);
    let struck: PendingFault | undefined;
    let unmute: (() => void) | undefined;
    let { name } = facts;
    const strike = async (): Promise<void> => {
      struck = [...this.pending].find((each) => takes(each, { ...facts, name }));
      if (struck?.fault.stored) unmute = mute(request);
      else if (struck && !struck.fault.watch) await this.inflict(request, struck.fault, name);
    };

    // A create is struck once its body has given its name, which the error and the record need.
    const { onNamed } = request;
    if (onNamed && this.isOwn(request))
      request.onNamed = (given) => {
        name = given;
        return onNamed(given).then(strike);
      };
    else await strike();
    // Before it is routed, since an aggregated server's watch is being routed for as long as it lasts.
    if (facts.verb === 'watch' && !struck?.fault.watch) this.keepWatch(request);
    try {
      await router.handle(request);
    } catch (error) {
      // Nothing was stored, so the fault is still to come.
      if (struck?.fault.stored) count(struck, -1);
      throw error;
    } finally {
      unmute?.();
    }
    if (struck?.fault.stored) await this.inflict(request, struck.fault, name);
    else if (struck?.fault.watch) this.endWatch(request, struck.fault);
  }

  /** Resolves only if the request is to go on. */
  private async inflict(request: ApiRequest, fault: Fault, name: string): Promise<void> {
    await this.delay(fault, request.signal);
    if (fault.status !== undefined) throw errorOf(fault.status, fault, { ...request.access, name });
    if (fault.drop) {
      request.exchange.socket.destroy();
      mute(request);
    }
    if (fault.drop || request.trace.isTimedOut) throw unavailable('nobody is waiting for the answer');
  }

  private keepWatch(request: ApiRequest): void {
    this.watches.add(request);
    request.exchange.onClose(() => this.watches.delete(request));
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

  private async delay({ delayMs }: Fault, ...others: AbortSignal[]): Promise<void> {
    if (!delayMs) return;
    const { signal } = this.stopping;
    await sleep(delayMs, undefined, { signal: AbortSignal.any([signal, ...others]) }).catch(() => {
      throw unavailable(
        signal.aborted ? 'the server is shutting down' : 'the request was cancelled while a fault delayed it',
      );
    });
  }
}

function count(pending: PendingFault, by: number): void {
  pending.hits += by;
  pending.onHit?.();
}

/** Counts a hit, if the request is one. */
function takes(pending: PendingFault, request: RequestFacts): boolean {
  if (pending.hits >= (pending.fault.times ?? Infinity) || !pending.matches(request)) return false;
  count(pending, 1);
  return true;
}
