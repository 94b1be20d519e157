// A span for each request that is sampled. Import this on demand: it loads OpenTelemetry's SDK.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Attributes, Span, Tracer } from '@opentelemetry/api';
import type { SpanExporter } from '@opentelemetry/sdk-trace';
import type { ApiRequest } from '../endpoints/api-request.ts';
import { Http2Exchange } from '../net/http2/stream.ts';
import * as sdk from '../observability/opentelemetry-sdk.ts';
import type { TraceObserver } from '../observability/trace.ts';
import type { Features } from '../releases/features.ts';

/** Anyone else could have all of their requests traced, or add to another's trace. */
const TRUSTED_GROUPS = ['system:masters', 'system:monitoring'];
const MAX_ATTRIBUTE_LENGTH = 4096;
/** How long a shutdown waits for the collector. */
const FLUSH_MS = 2000;

export interface TracingParts {
  readonly exporter: SpanExporter;
  readonly ratio: number;
  readonly serverId: string;
  readonly features: Features;
}

function nameOf({ exchange: { method }, access }: ApiRequest): string {
  const { isResource, group, version, namespace, resource, name, subresource } = access;
  if (!isResource) return method;
  const parts = [group ? `apis/${group}` : 'api', version, namespace && 'namespaces/{:namespace}', resource];
  return `${method} /${[...parts, name && '{:name}', subresource].filter(Boolean).join('/')}`;
}

const attributesOf = ({ exchange, auditId }: ApiRequest): Attributes => ({
  'audit-id': auditId,
  'http.method': exchange.method,
  'http.scheme': 'https',
  'http.target': exchange.url,
  'net.protocol.version': exchange instanceof Http2Exchange ? '2.0' : '1.1',
  'net.sock.peer.addr': exchange.socket.remoteAddress,
  'net.sock.peer.port': exchange.socket.remotePort,
  'user_agent.original': exchange.headers['user-agent'],
});

export class Tracing {
  private readonly provider: sdk.TracerProvider;
  private readonly tracer: Tracer;
  private readonly propagator = new sdk.W3CTraceContextPropagator();

  constructor(private readonly parts: TracingParts) {
    const { exporter, ratio, serverId } = parts;
    this.provider = new sdk.TracerProvider({
      resource: sdk.resourceFromAttributes({ 'service.name': 'apiserver', 'service.instance.id': serverId }),
      sampler: new sdk.ParentBasedSampler({ root: new sdk.TraceIdRatioBasedSampler(ratio) }),
      spanLimits: { attributeValueLengthLimit: MAX_ATTRIBUTE_LENGTH },
      spanProcessors: [new sdk.BatchSpanProcessor({ exporter })],
    });
    this.tracer = this.provider.getTracer('keelson');
  }

  /** Once its user is known. */
  begin(request: ApiRequest): void {
    const { exchange, trace, user } = request;
    const caller = this.propagator.extract(sdk.ROOT_CONTEXT, exchange.headers, sdk.defaultTextMapGetter);
    const isTrusted =
      this.parts.features.has('TracingTrustsAdmins') && user.groups.some((group) => TRUSTED_GROUPS.includes(group));
    const linked = isTrusted ? undefined : sdk.trace.getSpanContext(caller);
    const span = this.tracer.startSpan(
      nameOf(request),
      { kind: sdk.SpanKind.SERVER, startTime: trace.startedAt, links: linked && [{ context: linked }] },
      isTrusted ? caller : sdk.ROOT_CONTEXT,
    );
    const headers: Record<string, string> = {};
    this.propagator.inject(sdk.trace.setSpan(sdk.ROOT_CONTEXT, span), headers, sdk.defaultTextMapSetter);
    trace.headers = headers;
    if (span.isRecording()) trace.observer = this.observerOf(request, span.setAttributes(attributesOf(request)));
  }

  async close(): Promise<void> {
    const flushed = this.provider.shutdown().catch(() => {});
    await Promise.race([flushed, sleep(FLUSH_MS, undefined, { ref: false })]);
    await this.parts.exporter.shutdown();
  }

  private observerOf({ exchange }: ApiRequest, span: Span): TraceObserver {
    return {
      reached: (step, at) => void span.addEvent(step, at),
      waited: (step, startTime, at) =>
        this.tracer.startSpan(step, { startTime }, sdk.trace.setSpan(sdk.ROOT_CONTEXT, span)).end(at),
      finished(at) {
        const { status } = exchange;
        if (status) span.setAttribute('http.status_code', status);
        if (status >= 500) span.setStatus({ code: sdk.SpanStatusCode.ERROR });
        span.end(at);
      },
    };
  }
}
