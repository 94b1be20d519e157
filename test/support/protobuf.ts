import { decodeProtobuf } from '../../src/machinery/codec/decode-protobuf.ts';
import { openEnvelope } from '../../src/machinery/codec/envelope.ts';
import { Catalog } from '../../src/releases/catalog.ts';

export const PROTOBUF = 'application/vnd.kubernetes.protobuf';

const catalog = new Catalog();

export function fromProtobuf(bytes) {
  const { apiVersion, kind, message } = openEnvelope(bytes);
  const schema = apiVersion.startsWith('meta.') ? catalog.struct(`meta.v1.${kind}`) : catalog.kind(apiVersion, kind);
  return { apiVersion, kind, ...decodeProtobuf(schema, message) };
}
