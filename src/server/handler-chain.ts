import { type Impersonation, impersonationOf } from '../authn/impersonation.ts';
import type { Authorizer } from '../contracts/authorizer.ts';
import { CredentialError } from '../contracts/tokens.ts';
import { ApiRequest } from '../endpoints/api-request.ts';
import { applyTimeout } from '../endpoints/options.ts';
import { sendError } from '../endpoints/serialize.ts';
import type { Exchange } from '../http/exchange.ts';
import type { Catalog } from '../machinery/catalog/catalog.ts';
import { badRequest, internalError, messageOf, StatusError, unauthorized } from '../machinery/errors/status-error.ts';
import { describeFault, type Logger } from '../observability/log.ts';
import { enforce, requireAccess } from '../registry/access.ts';
import type { Audit } from './audit.ts';
import type { Authentication } from './authentication.ts';
import type { Router } from './router.ts';

export interface ChainParts {
  readonly log: Logger;
  readonly catalog: Catalog;
  readonly authentication: Authentication;
  readonly audit: Audit | undefined;
  readonly authorizer: Authorizer;
  readonly router: Router;
}

/** The way of every request, in order. No step waits for a promise unless it has made one. */
export function handlerChain({
  log,
  catalog,
  authentication,
  audit,
  authorizer,
  router,
}: ChainParts): (exchange: Exchange) => void {
  async function serve(request: ApiRequest): Promise<void> {
    let isAuthenticated = false;
    try {
      if (request.url.isMalformed) throw badRequest('the path has an invalid percent-encoding');
      applyTimeout(request);

      const user = authentication.authenticate(request.exchange);
      request.user = user instanceof Promise ? await user : user;
      isAuthenticated = true;

      request.audit = audit?.trail(request, request.user);
      if (request.audit) await request.audit.begin();

      const impersonation = impersonationOf(request.exchange);
      if (impersonation) await impersonate(request, impersonation);

      const deciding = authorizer.authorize(request.user, request.access);
      const decision = deciding instanceof Promise ? await deciding : deciding;
      request.audit?.annotate('authorization.k8s.io/decision', decision.verdict === 'allow' ? 'allow' : 'forbid');
      request.audit?.annotate('authorization.k8s.io/reason', decision.reason ?? '');
      enforce(decision, request.user, request.access);

      const answering = router.handle(request);
      if (answering) await answering;
    } catch (error) {
      if (!isAuthenticated) request.audit = audit?.trail(request, undefined);
      const status = statusOf(request, error);
      if (request.exchange.isAnswered) request.exchange.abort();
      else await sendError(request, catalog, status);
    } finally {
      request.audit?.end();
    }
  }

  async function impersonate(request: ApiRequest, { user, needs }: Impersonation): Promise<void> {
    for (const access of needs) await requireAccess(authorizer, request.user, access);
    request.user = user;
    request.audit?.impersonates(user);
  }

  function statusOf({ exchange, access }: ApiRequest, error: unknown): StatusError {
    if (error instanceof StatusError) return error;
    if (error instanceof CredentialError) {
      log.error('Unable to authenticate the request', { err: error.message });
      return unauthorized();
    }
    log.error('A request failed', { method: exchange.method, path: access.path, err: describeFault(error) });
    return internalError(messageOf(error));
  }

  return (exchange) => {
    serve(new ApiRequest(exchange)).catch((error: unknown) => {
      log.error('An error could not be sent', { err: describeFault(error) });
      exchange.abort();
    });
  };
}
