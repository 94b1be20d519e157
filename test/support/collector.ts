// Receivers of spans, which end with the test. Each gives its `endpoint`, and fills `spans`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { Message } from '../../src/net/grpc/message.ts';
import { freePorts } from './etcd.ts';
import { grpcServer } from './grpc-server.ts';

const all = (message, field) => message.repeated(field).map((bytes) => new Message(bytes));
const pairs = (message, field) =>
  Object.fromEntries(
    all(message, field).map((pair) => [pair.text(1), pair.message(2).text(1) || pair.message(2).integer(3)]),
  );

export async function standInCollector() {
  const spans = [];
  const { socket } = await grpcServer({
    '/opentelemetry.proto.collector.trace.v1.TraceService/Export'(request) {
      for (const group of all(request, 1))
        for (const span of all(group, 2).flatMap((scope) => all(scope, 2))) {
          const [traceId, spanId, parentSpanId] = [1, 2, 4].map((field) => span.bytes(field).toString('hex'));
          spans.push({
            ...{ traceId, spanId, parentSpanId, name: span.text(5), kind: span.integer(6) },
            attributes: { ...pairs(group.message(1), 1), ...pairs(span, 9) },
            events: all(span, 11).map((event) => event.text(2)),
            links: all(span, 13).map((link) => link.bytes(1).toString('hex')),
          });
        }
      return {};
    },
  });
  return { endpoint: `unix://${socket}`, spans };
}

export const REAL_COLLECTOR = process.env.KEELSON_COLLECTOR;

/** The OpenTelemetry Collector's receiver. Its spans also have their times, in milliseconds since 1970. */
export async function realCollector() {
  const [spans, endpoint] = [[], `127.0.0.1:${(await freePorts(1))[0]}`];
  const child = spawn(join(REAL_COLLECTOR, 'collector'), [endpoint], { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill());
  const lines = createInterface(child.stdout).on('line', (line) => {
    for (const { resource, scopeSpans } of JSON.parse(line).resourceSpans ?? [])
      for (const { attributes = [], events = [], links = [], ...span } of scopeSpans.flatMap(({ spans }) => spans))
        spans.push({
          ...{ parentSpanId: '', ...span, from: span.startTimeUnixNano / 1e6, to: span.endTimeUnixNano / 1e6 },
          attributes: Object.fromEntries(
            [...resource.attributes, ...attributes].map(({ key, value }) => [
              key,
              value.stringValue ?? Number(value.intValue),
            ]),
          ),
          events: events.map(({ name }) => name),
          links: links.map(({ traceId }) => traceId),
        });
  });
  await once(lines, 'line');
  return { endpoint, spans };
}
