// OTLP over keelson's own gRPC, which can go through the egress selector.
import type { SpanExporter } from '@opentelemetry/sdk-trace';
import { messageOf } from '../../machinery/errors/status-error.ts';
import type { Logger } from '../../observability/log.ts';
import { ExportResultCode, ProtobufTraceSerializer } from '../../observability/opentelemetry-sdk.ts';
import type { GrpcTarget } from './connection.ts';
import { GrpcPeer } from './peer.ts';

const EXPORT = '/opentelemetry.proto.collector.trace.v1.TraceService/Export';
const TIMEOUT_MS = 10_000;

/** A batch that the collector does not take is lost. The log tells of the first failure in a row. */
export function spanExporter(collector: GrpcTarget, log: Logger): SpanExporter {
  const peer = new GrpcPeer(collector, TIMEOUT_MS);
  let [isFailing, isClosed] = [false, false];
  return {
    export(spans, done) {
      const request = isClosed ? undefined : ProtobufTraceSerializer.serializeRequest(spans);
      if (!request) return done({ code: ExportResultCode.FAILED });
      peer.call(EXPORT, request).then(
        () => {
          isFailing = false;
          done({ code: ExportResultCode.SUCCESS });
        },
        (error: Error) => {
          if (!isFailing) log.error('Unable to export spans', { err: messageOf(error) });
          isFailing = true;
          done({ code: ExportResultCode.FAILED, error });
        },
      );
    },
    async shutdown() {
      isClosed = true;
      peer.close();
    },
  };
}
