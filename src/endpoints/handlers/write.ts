import type { Status } from '#catalog/types/meta.v1.ts';
import { encodeJsonInSteps } from '../../machinery/codec/encode-json.ts';
import { asJson, type KubeObject } from '../../machinery/object.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import { act, create } from '../../registry/verbs/create.ts';
import type { Decode, WriteRequest } from '../../registry/verbs/request.ts';
import { Stepper } from '../../registry/verbs/stepper.ts';
import { replace } from '../../registry/verbs/update.ts';
import { type Decoding, type Document, decodeDocument, readDocument } from '../body.ts';
import { inputMedia } from '../negotiate.ts';
import { writeOptions } from '../options.ts';
import { mediaOf, Presenter } from '../presenter.ts';
import { sendValue } from '../serialize.ts';
import { decodingOf, type Routed, readBody, writeRequestOf } from './handler.ts';

interface Received {
  readonly presenter: Presenter;
  readonly write: WriteRequest;
  readonly decode: Decode;
}

async function receive(routed: Routed, optionsKind: 'CreateOptions' | 'UpdateOptions'): Promise<Received> {
  const { api, request, target } = routed;
  const presenter = new Presenter(api, target, request, 'object');
  const media = inputMedia(request, mediaOf(target));
  const bytes = await readBody(request);
  const options = writeOptions(request, optionsKind);
  const document = await readDocument(media, bytes, target.kind, !target.schema.declared, request);
  return {
    presenter,
    write: writeRequestOf(routed, options, bytes),
    decode: (stepper) => decodeBody(routed, document, decodingOf(routed, options), stepper),
  };
}

function* decodeBody(
  { request, target }: Routed,
  document: Document,
  decoding: Decoding,
  stepper: Stepper,
): Steps<KubeObject> {
  const object = yield* decodeDocument(document, target, decoding, stepper);
  if (request.audit) {
    const json = (): Steps<string> => encodeJsonInSteps(target.schema, asJson(object), false, stepper.splitter());
    yield* request.audit.received(json, object.metadata);
  }
  request.trace.reached('Conversion done');
  return object;
}

export async function handleCreate(routed: Routed): Promise<void> {
  const { api, request, target } = routed;
  const { presenter, write, decode } = await receive(routed, 'CreateOptions');
  if (request.onNamed) {
    const stepper = new Stepper(request, write.isLarge);
    await request.onNamed((await stepper.run(decode(stepper))).metadata.name ?? '');
  }
  if (!target.action) return presenter.sendWritten(201, await create(api.registry, write, decode));

  const answer = (await act(api.registry, write, decode)) as Partial<Status>;
  if (answer.kind !== 'Status') return presenter.send(201, { object: answer as KubeObject });
  const status = { ...answer, apiVersion: 'v1', code: answer.code || 201 };
  return sendValue(request, status.code, presenter.output, api.catalog.struct('meta.v1.Status'), status);
}

export async function handleUpdate(routed: Routed): Promise<void> {
  const { presenter, write, decode } = await receive(routed, 'UpdateOptions');
  const result = await replace(routed.api.registry, write, decode);
  return presenter.sendWritten(result.created ? 201 : 200, result);
}
