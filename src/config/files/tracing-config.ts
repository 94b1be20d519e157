// --tracing-config-file. Import this on demand: it loads YAML.
import type { GrpcTarget } from '../../net/grpc/connection.ts';
import { readYamlSource, type Source } from '../read-source.ts';
import { Fields } from './fields.ts';

export interface TracingConfig {
  readonly collector: GrpcTarget;
  /** The share of requests that are traced, from 0 to 1. */
  readonly ratio: number;
}

/** In gRPC's syntax for names. */
function collectorAt(endpoint: string): GrpcTarget {
  const [, isAbstract, name] = /^unix(-abstract)?:(?:\/\/)?(.+)$/.exec(endpoint) ?? [];
  if (name) return { origin: 'http://localhost', socketPath: isAbstract ? `\0${name}` : name };
  const address = endpoint.replace(/^dns:(\/\/[^/]*\/)?/, '').replace(/^:/, 'localhost:');
  const origin = `http://${address}${/:\d+$/.test(address) ? '' : ':443'}`;
  if (address.includes('/') || !URL.canParse(origin))
    throw new Error('must be HOST:PORT, or have the scheme dns, unix or unix-abstract');
  return { origin };
}

export const readTracingConfig = (source: Source): TracingConfig =>
  readYamlSource(source, 'the tracing configuration', (text) => {
    const root = Fields.ofYaml(text).only('apiVersion', 'kind', 'endpoint', 'samplingRatePerMillion');
    // kube-apiserver takes a file without them, even an empty one.
    if (root.has('apiVersion'))
      root.oneOf(
        'apiVersion',
        ['v1', 'v1beta1', 'v1alpha1'].map((version) => `apiserver.config.k8s.io/${version}`),
      );
    if (root.has('kind')) root.oneOf('kind', ['TracingConfiguration']);
    return {
      collector: root.text('endpoint') ? root.parsed('endpoint', collectorAt) : collectorAt('localhost:4317'),
      ratio: root.integer('samplingRatePerMillion', 0, 1e6) / 1e6,
    };
  });
