// Loaded only by a server that traces.
import { hostname } from 'node:os';
import { readTracingConfig } from '../config/files/tracing-config.ts';
import type { Source } from '../config/read-source.ts';
import { identityOf } from '../controllers/identity-lease.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { spanExporter } from '../net/grpc/span-exporter.ts';
import type { Logger } from '../observability/log.ts';
import { Tracing } from '../pipeline/tracing.ts';
import type { Core } from './core.ts';

export function buildTracing(source: Source, { env: { features }, egress }: Core, log: Logger): Tracing {
  if (!features.has('APIServerTracing'))
    throw new StartError('--tracing-config-file needs the feature gate APIServerTracing');
  const { collector, ratio } = readTracingConfig(source);
  const exporter = spanExporter({ ...collector, via: egress.selections.controlplane?.dial }, log);
  return new Tracing({ exporter, ratio, serverId: identityOf(hostname()), features });
}
