import { setImmediate } from 'node:timers/promises';
import type { Audit } from '../audit/trail.ts';
import { ConstrainedImpersonation, type Granted } from '../authn/constrained-impersonation.ts';
import { type Impersonation, impersonationOf } from '../authn/impersonation.ts';
import type { Authorizer } from '../contracts/authorizer.ts';
import type { CredentialNotes } from '../contracts/tokens.ts';
import { CredentialError } from '../contracts/tokens.ts';
import type { User } from '../contracts/user.ts';
import { anonymousUser } from '../contracts/user.ts';
import { ApiRequest } from '../endpoints/api-request.ts';
import { applyTimeout } from '../endpoints/options.ts';
import { sendError } from '../endpoints/serialize.ts';
import type { Limiter } from '../flowcontrol/limiter.ts';
import { badRequest, internalError, messageOf, StatusError, unauthorized } from '../machinery/errors/status-error.ts';
import type { Eventually } from '../machinery/object.ts';
import type { Connections } from '../net/connections.ts';
import type { Exchange } from '../net/exchange.ts';
import { Http2Exchange } from '../net/http2/stream.ts';
import { describeFault, type Logger } from '../observability/log.ts';
import { enforce, requireAccess } from '../registry/access.ts';
import type { Catalog } from '../releases/catalog.ts';
import { Unreadable } from '../storage/transformer.ts';
import { type EarlyFilters, sendTooMany } from './early-filters.ts';
import type { InFlight } from './in-flight.ts';
import type { RequestMetrics } from './request-metrics.ts';
import type { Router } from './router.ts';
import type { Tracing } from './tracing.ts';

/** The test kit's place in the chain. No flag gives a server one. */
export interface RequestHooks {
  /** A request whose user is known, before it is authorized. */
  saw(request: ApiRequest): void;
  /** A request that is about to be answered with this error. */
  failed?(request: ApiRequest, error: StatusError): void;
  /** Called in place of the router. */
  route(request: ApiRequest, router: Router): Promise<void> | undefined;
}

export interface ChainParts {
  readonly log: Logger;
  readonly catalog: Catalog;
  readonly requestTimeoutMs: number;
  readonly inFlight: InFlight;
  readonly metrics: RequestMetrics;
  readonly connections: Connections;
  readonly earlyFilters: EarlyFilters;
  /** Throws a CredentialError. */
  authenticate(exchange: Exchange, notes: CredentialNotes): Eventually<User>;
  readonly audit: Audit | undefined;
  readonly tracing: Tracing | undefined;
  readonly limiter: Limiter;
  readonly authorizer: Authorizer;
  readonly router: Router;
  readonly hooks: RequestHooks | undefined;
}

/** The way of every request, in order. */
export function handlerChain(parts: ChainParts): (exchange: Exchange) => void {
  const { log, catalog, inFlight, metrics, earlyFilters, authenticate, audit, limiter, authorizer, router, hooks } =
    parts;
  const compresses = catalog.features.has('APIResponseCompression');
  const closesAnonymousHttp2 = catalog.features.has('UnauthenticatedHTTP2DOSMitigation');

  const constrained = catalog.features.has('ConstrainedImpersonation') && new ConstrainedImpersonation(authorizer);

  async function serve(request: ApiRequest): Promise<void> {
    const { trace } = request;
    let isAuthenticated = false;
    const badTimeout = applyTimeout(request);
    inFlight.begin(request);
    try {
      if (!earlyFilters.pass(request)) return;
      if (request.url.isMalformed) throw badRequest('the path has an invalid percent-encoding');
      if (badTimeout) throw badTimeout;

      request.user = await authenticate(request.exchange, request);
      isAuthenticated = true;
      if (request.user.name === anonymousUser.name) await closeIfHttp2(request.exchange);
      else parts.connections.markAuthenticated(request.exchange.socket);
      parts.tracing?.begin(request);
      trace.reached('Authenticated');

      request.audit = audit?.trail(request, request.user);
      if (request.audit) await request.audit.begin();

      const impersonation = impersonationOf(request.exchange);
      if (impersonation) await impersonate(request, impersonation);
      if (request.audit || impersonation) trace.reached('Audited and impersonated');
      // One that timed out has been ended, and would never give its seats back.
      if (trace.isTimedOut) return;
      hooks?.saw(request);

      request.ticket = request.isConnection ? undefined : limiter.enter(request);
      const admitted = request.ticket?.admitted ?? true;
      if (admitted !== true) {
        const since = performance.now();
        const isAdmitted = await admitted;
        trace.waited('Waited in flow control', since);
        if (!isAdmitted && !trace.isTimedOut) return refuseAsTooMany(request);
      }
      request.throwIfCancelled();

      const decision = await authorizer.authorize(request.user, request.access, request);
      request.audit?.decided(decision);
      enforce(decision, request.user, request.access);
      trace.reached('Authorized');

      if (request.isLongRunning) metrics.opened(request);
      const answering = hooks ? hooks.route(request, router) : router.handle(request);
      if (request.isLongRunning) request.ticket?.release();
      await answering;
    } catch (error) {
      if (error instanceof CredentialError) await closeIfHttp2(request.exchange);
      if (trace.isTimedOut) return;
      if (!isAuthenticated) request.audit = audit?.trail(request, undefined);
      const status = statusOf(request, error);
      hooks?.failed?.(request, status);
      if (request.exchange.isAnswered) request.exchange.abort();
      else
        await sendError(request, catalog, catalog.wording.error(status, request.target?.resource.info.custom ?? false));
    } finally {
      // A request that timed out was ended then.
      if (!trace.isTimedOut) inFlight.end(request);
    }
  }

  /** HTTP/2 lets one connection cause much work, so an unauthenticated client may not keep one. */
  async function closeIfHttp2(exchange: Exchange): Promise<void> {
    if (!closesAnonymousHttp2 || !(exchange instanceof Http2Exchange)) return;
    // Requests that came with this one are read first, and so are answered too.
    await setImmediate();
    exchange.retireConnection();
  }

  async function impersonate(request: ApiRequest, impersonation: Impersonation): Promise<void> {
    let granted: Granted = impersonation;
    if (constrained) granted = await constrained.grant(request.user, impersonation, request.access, request);
    else for (const access of impersonation.needs) await requireAccess(authorizer, request.user, access, request);
    request.user = granted.user;
    request.audit?.impersonates(granted.user, granted.constraint);
  }

  function refuseAsTooMany(request: ApiRequest): void {
    metrics.terminated(request, 429);
    sendTooMany(request, 1, 'Too many requests, please try again later.');
  }

  function statusOf({ exchange, access }: ApiRequest, error: unknown): StatusError {
    if (error instanceof Unreadable && catalog.features.has('AllowUnsafeMalformedObjectDeletion'))
      return internalError(error.asCorrupt);
    if (error instanceof StatusError) return error;
    if (error instanceof CredentialError) {
      log.error('Unable to authenticate the request', { err: error.message });
      return unauthorized();
    }
    log.error('A request failed', { method: exchange.method, path: access.path, err: describeFault(error) });
    return internalError(messageOf(error));
  }

  return (exchange) => {
    const request = new ApiRequest(exchange, parts.requestTimeoutMs, catalog);
    request.mayCompress = compresses;
    serve(request).catch((error: unknown) => {
      log.error('An error could not be sent', { err: describeFault(error) });
      exchange.abort();
    });
  };
}
