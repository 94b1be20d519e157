import type { Catalog } from '../machinery/catalog/catalog.ts';
import { encodeJson } from '../machinery/codec/encode-json.ts';
import { encodeInEnvelope } from '../machinery/codec/encode-protobuf.ts';
import type { StatusError } from '../machinery/errors/status-error.ts';
import { parseOwnJson } from '../machinery/json/parse.ts';
import { indenter } from '../machinery/json/stringify.ts';
import { asJson } from '../machinery/object.ts';
import type { StructSchema } from '../machinery/schema/schema.ts';
import type { ApiRequest } from './api-request.ts';
import { ALL_MEDIA, chooseOutput, MEDIA_TYPES, type Output } from './negotiate.ts';
import { sendBytes } from './send.ts';

export type Typed = { apiVersion?: string; kind?: string };

const NEW_LINE = Buffer.from('\n');

export const toProtobuf = (schema: StructSchema, value: Typed): Buffer =>
  encodeInEnvelope(value.apiVersion ?? 'v1', value.kind ?? '', schema, asJson(value));

/** Sends JSON text as it is, indented, or as YAML. */
export function sendJson(
  request: ApiRequest,
  status: number,
  { media, pretty }: Output,
  json: Buffer | string,
  headers = request.responseHeaders(MEDIA_TYPES[media]),
): Promise<void> | undefined {
  if (media === 'yaml') {
    return import('../machinery/yaml/encode.ts').then(({ encodeYaml }) =>
      sendBytes(request, status, headers, encodeYaml(parseOwnJson(json.toString()))),
    );
  }
  if (pretty) return sendBytes(request, status, headers, indenter()(json.toString()));
  return sendBytes(request, status, headers, typeof json === 'string' ? `${json}\n` : [json, NEW_LINE]);
}

export function sendValue(
  request: ApiRequest,
  status: number,
  output: Output,
  schema: StructSchema,
  value: Typed,
  headers = request.responseHeaders(MEDIA_TYPES[output.media]),
): Promise<void> | undefined {
  request.audit?.responding(() => encodeJson(schema, asJson(value)), value.kind === 'Status');
  if (output.media === 'protobuf') return sendBytes(request, status, headers, toProtobuf(schema, value));
  return sendJson(request, status, output, encodeJson(schema, asJson(value)), headers);
}

export function sendError(request: ApiRequest, catalog: Catalog, error: StatusError): Promise<void> | undefined {
  const output = chooseOutput(request, {
    media: ALL_MEDIA,
    allows: (kind, _, media) => kind !== 'Table' || media !== 'protobuf',
  }) ?? { media: 'json', pretty: true };
  const headers = request.responseHeaders(MEDIA_TYPES[output.media]);
  if (error.details?.retryAfterSeconds) headers['retry-after'] = String(error.details.retryAfterSeconds);
  if (error.code === 403) headers['x-content-type-options'] = 'nosniff';
  return sendValue(request, error.code, output, catalog.struct('meta.v1.Status'), error.toStatus(), headers);
}
