import { encodeJsonInSteps } from '../machinery/codec/encode-json.ts';
import { encodeAsFieldInSteps, encodeInEnvelope } from '../machinery/codec/encode-protobuf.ts';
import { inEnvelope } from '../machinery/codec/envelope.ts';
import { WriterPool } from '../machinery/codec/writer-pool.ts';
import type { StatusError } from '../machinery/errors/status-error.ts';
import { indenter, indentInPieces } from '../machinery/json/stringify.ts';
import { asJson } from '../machinery/object.ts';
import type { StructSchema } from '../machinery/schema/schema.ts';
import { Splitter } from '../machinery/steps/splitter.ts';
import type { Steps, Texts } from '../machinery/steps/steps.ts';
import type { Catalog } from '../releases/catalog.ts';
import { inTurns } from '../turns/in-turns.ts';
import type { ApiRequest } from './api-request.ts';
import { textPieces } from './chunker.ts';
import { ALL_MEDIA, chooseOutput, MEDIA_TYPES, type Output } from './negotiate.ts';
import { sendBytes, sendPieces } from './send.ts';

export type Typed = { apiVersion?: string; kind?: string };

const NEW_LINE = Buffer.from('\n');
/** Margins can make a text a thousand times longer, so a longer one is laid out as the client reads it. */
const INDENTED_WHOLE_BYTES = 4 << 10;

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
  const sendTexts = (texts: Texts): Promise<void> =>
    sendPieces(request, headers, textPieces(texts), new WriterPool(), true, status);
  if (media === 'yaml')
    return import('./yaml-answer.ts')
      .then(({ yamlOf }) => inTurns(whateverHappens(request), yamlOf(json.toString())))
      .then(sendTexts);
  if (pretty && json.length > INDENTED_WHOLE_BYTES) return sendTexts(indentInPieces(json.toString()));
  if (pretty) return sendBytes(request, status, headers, indenter()(json.toString()));
  return sendBytes(request, status, headers, typeof json === 'string' ? `${json}\n` : [json, NEW_LINE]);
}

/** An answer may be an error, and nobody is left to hear that sending one has failed. */
const whateverHappens = ({ pace }: ApiRequest): Pick<ApiRequest, 'pace' | 'throwIfCancelled'> => ({
  pace,
  throwIfCancelled() {},
});

export function sendValue(
  request: ApiRequest,
  status: number,
  output: Output,
  schema: StructSchema,
  value: Typed,
  headers = request.responseHeaders(MEDIA_TYPES[output.media]),
): Promise<void> | undefined {
  const send = (body: Buffer | string): Promise<void> | undefined =>
    output.media === 'protobuf'
      ? sendBytes(request, status, headers, body)
      : sendJson(request, status, output, body, headers);
  const body = inTurns(whateverHappens(request), encodeValue(request, output, schema, value));
  return body instanceof Promise ? body.then(send) : send(body);
}

function* encodeValue(
  { audit }: ApiRequest,
  { media }: Output,
  schema: StructSchema,
  value: Typed,
): Steps<Buffer | string> {
  const splitter = new Splitter();
  const json = (): Steps<string> => encodeJsonInSteps(schema, asJson(value), false, splitter);
  if (audit) yield* audit.respondingInSteps(json, value.kind === 'Status');
  if (media !== 'protobuf') return yield* json();
  return inEnvelope(
    value.apiVersion ?? 'v1',
    value.kind ?? '',
    yield* encodeAsFieldInSteps(2, schema, asJson(value), splitter),
  );
}

export function sendError(request: ApiRequest, catalog: Catalog, error: StatusError): Promise<void> | undefined {
  const output = chooseOutput(request, { media: ALL_MEDIA }) ?? { media: 'json', pretty: true };
  const headers = request.responseHeaders(MEDIA_TYPES[output.media]);
  if (error.details?.retryAfterSeconds) headers['retry-after'] = String(error.details.retryAfterSeconds);
  if (error.code === 403) headers['x-content-type-options'] = 'nosniff';
  return sendValue(request, error.code, output, catalog.struct('meta.v1.Status'), error.toStatus(), headers);
}
