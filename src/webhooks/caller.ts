import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { isIP } from 'node:net';
import type { ServiceResolver } from '../contracts/service-resolver.ts';
import { messageOf, quote } from '../machinery/errors/status-error.ts';
import { parseJson } from '../machinery/json/parse.ts';
import { stringify } from '../machinery/json/stringify.ts';
import { isObject, type Json, type JsonObject } from '../machinery/json/value.ts';
import { type ClientConfig, caBundleProblem } from './client-config.ts';

/** A conversion of a page of objects is the largest answer that is expected. */
const MAX_ANSWER_BYTES = 64 << 20;

/** A webhook could not be reached, or did not answer with a JSON object. The message says which. */
export class WebhookError extends Error {}

/** The one caller of webhooks. Connections are kept for the next call. */
export class WebhookCaller {
  private readonly agent = new Agent({ keepAlive: true, timeout: 30_000, maxFreeSockets: 25, noDelay: true });

  constructor(private readonly services: ServiceResolver) {}

  /** Rejects with a WebhookError. */
  async post(config: ClientConfig, body: Json, timeoutMs: number): Promise<JsonObject> {
    const { service } = config;
    const unusable = caBundleProblem(config.caBundle);
    if (unusable) throw new WebhookError(unusable);
    const base = service
      ? `https://${service.name}.${service.namespace}.svc:${service.port ?? 443}${service.path ?? ''}`
      : (config.url ?? '');
    const url = `${base}?timeout=${Math.ceil(timeoutMs / 1000)}s`;
    const signal = AbortSignal.timeout(timeoutMs);
    let answer: { status: number; text: string };
    try {
      answer = await this.exchange(config, new URL(url), stringify(body), signal);
    } catch (error) {
      throw new WebhookError(`Post ${quote(url)}: ${signal.aborted ? 'context deadline exceeded' : messageOf(error)}`);
    }
    return readAnswer(answer);
  }

  close(): void {
    this.agent.destroy();
  }

  private async exchange(
    config: ClientConfig,
    url: URL,
    body: string,
    signal: AbortSignal,
  ): Promise<{ status: number; text: string }> {
    const { service, caBundle } = config;
    const name = url.hostname.replace(/^\[|\]$/g, '');
    const { host, port } = service
      ? this.services.resolve(service.namespace, service.name, service.port ?? 443)
      : { host: name, port: Number(url.port || 443) };
    const response = await new Promise<IncomingMessage | undefined>((resolve, reject) => {
      const sent = request({
        agent: this.agent,
        method: 'POST',
        host,
        port,
        path: url.pathname.replace(/\/{2,}/g, '/') + url.search,
        // The certificate is checked against the Service's name, whatever address is dialled.
        servername: isIP(name) ? '' : name,
        ca: caBundle && Buffer.from(caBundle, 'base64').toString(),
        allowPartialTrustChain: true,
        headers: {
          host: url.host,
          'content-type': 'application/json',
          accept: 'application/json, */*',
          'user-agent': 'kube-apiserver-admission',
        },
        signal,
      });
      // A kept connection may have been closed at the other end just as it was used again.
      sent.on('error', (error: NodeJS.ErrnoException) =>
        sent.reusedSocket && error.code === 'ECONNRESET' ? resolve(undefined) : reject(error),
      );
      sent.on('response', resolve).end(body);
    });
    if (!response) return this.exchange(config, url, body, signal);

    const chunks: Buffer[] = [];
    let length = 0;
    for await (const chunk of response as AsyncIterable<Buffer>) {
      length += chunk.length;
      if (length > MAX_ANSWER_BYTES) throw new Error(`the answer is longer than ${MAX_ANSWER_BYTES} bytes`);
      chunks.push(chunk);
    }
    return { status: response.statusCode ?? 0, text: Buffer.concat(chunks).toString() };
  }
}

const FAILURES = new Map([
  [400, 'the server rejected our request for an unknown reason'],
  [401, 'the server has asked for the client to provide credentials'],
  [404, 'the server could not find the requested resource'],
  [405, 'the server does not allow this method on the requested resource'],
  [503, 'the server is currently unable to handle the request'],
]);

function readAnswer({ status, text }: { status: number; text: string }): JsonObject {
  if (status < 200 || status > 206) {
    throw new WebhookError(
      FAILURES.get(status) ??
        `an error on the server (${quote(text.slice(0, 2048).trim())}) has prevented the request from succeeding`,
    );
  }
  try {
    const { value } = parseJson(text);
    if (isObject(value)) return value;
    throw new Error('the answer is not an object');
  } catch (error) {
    throw new WebhookError(`couldn't get version/kind; json parse error: ${messageOf(error)}`);
  }
}
