import type { Destination } from '../contracts/destination.ts';
import type { ServiceResolver } from '../contracts/service-resolver.ts';
import { explainFailure } from '../machinery/errors/foreign-failure.ts';
import { messageOf, quote } from '../machinery/errors/status-error.ts';
import { parseJson } from '../machinery/json/parse.ts';
import { stringify } from '../machinery/json/stringify.ts';
import { isObject, type Json, type JsonObject } from '../machinery/json/value.ts';
import type { Egress } from '../net/egress/egress.ts';
import type { Answer, Call } from '../net/outbound.ts';
import { destinationOf, type UrlCall } from '../net/redirects.ts';
import { type ClientConfig, caBundleProblem } from './client-config.ts';
import type { Identities } from './identity.ts';
import { callWebhook } from './retries.ts';

const HEADERS = {
  'content-type': 'application/json',
  accept: 'application/json, */*',
  'user-agent': 'kube-apiserver-admission',
};

/** A webhook could not be reached, or did not answer with a JSON object. The message says which. */
export class WebhookError extends Error {
  constructor(
    message: string,
    /** What metrics count it under. Clients get 500 whatever it is. */
    readonly code = 503,
  ) {
    super(message);
  }
}

/** Its configuration is such that it cannot be called at all. */
export class UnusableWebhook extends WebhookError {}

/** The one caller of webhooks. */
export class WebhookCaller {
  /** The configurations whose CA bundle has been found usable, and that bundle in PEM. */
  private readonly authorities = new WeakMap<ClientConfig, string | undefined>();

  constructor(
    private readonly egress: Egress,
    private readonly services: ServiceResolver,
    private readonly identities?: Identities,
  ) {}

  withIdentities(identities: Identities): WebhookCaller {
    return new WebhookCaller(this.egress, this.services, identities);
  }

  /** Rejects with a WebhookError. `cancelled` and `deadline` are those of the request. */
  async post(
    config: ClientConfig,
    body: Json,
    timeoutMs: number,
    cancelled: AbortSignal,
    deadline = Infinity,
    traceHeaders?: Call['headers'],
  ): Promise<JsonObject> {
    const { service } = config;
    if (!this.authorities.has(config)) this.readBundle(config);
    const base = service
      ? `https://${service.name}.${service.namespace}.svc:${service.port ?? 443}${service.path ?? ''}`
      : (config.url ?? '');
    const hasPath = base.includes('/', 'https://'.length);
    const leftMs = Math.max(Math.ceil(deadline - performance.now()) + 1, 1);
    const url = `${base}${hasPath ? '' : '/'}?timeout=${Math.ceil(Math.min(timeoutMs, leftMs) / 1000)}s`;
    const timeout = AbortSignal.timeout(timeoutMs);
    const signal = AbortSignal.any([timeout, cancelled]);
    let answer: Answer;
    try {
      answer = await this.exchange(config, new URL(url), { body: stringify(body), signal, headers: traceHeaders });
    } catch (error) {
      const why = timeout.aborted
        ? 'context deadline exceeded'
        : cancelled.aborted
          ? 'context canceled'
          : messageOf(error);
      throw new WebhookError(`Post ${quote(url)}: ${why}`);
    }
    return readAnswer(answer);
  }

  private readBundle(config: ClientConfig): void {
    const { caBundle } = config;
    const unusable = caBundleProblem(caBundle);
    if (unusable) throw new UnusableWebhook(unusable, 500);
    this.authorities.set(config, caBundle && Buffer.from(caBundle, 'base64').toString());
  }

  private exchange(
    config: ClientConfig,
    url: URL,
    call: Pick<UrlCall, 'body' | 'signal' | 'headers'>,
  ): Promise<Answer> {
    const { service } = config;
    const { keyPair, credentials } = this.identities?.(url.hostname, Number(url.port || 443)) ?? {};
    const headers = { ...HEADERS, ...call.headers, ...(credentials && { authorization: credentials() }) };
    const tls = { ...keyPair?.(), authorities: this.authorities.get(config), serverName: service && url.hostname };
    const route = (to: URL): Destination =>
      service && to.host === url.host
        ? { ...this.services.resolve(service.namespace, service.name, service.port ?? 443), tls }
        : destinationOf(to, tls);
    url.pathname = url.pathname.replace(/\/{2,}/g, '/');
    const outbound = service ? this.egress.cluster : this.egress.controlplane;
    return callWebhook(outbound, { ...call, url, method: 'POST', headers, destinationOf: route });
  }
}

function readAnswer({ status, text }: Answer): JsonObject {
  if (status < 200 || status > 206)
    throw new WebhookError(explainFailure(status, text.slice(0, 2048).trim()).message, status);
  try {
    const { value } = parseJson(text);
    if (isObject(value)) return value;
    throw new Error('the answer is not an object');
  } catch (error) {
    throw new WebhookError(`couldn't get version/kind; json parse error: ${messageOf(error)}`);
  }
}
