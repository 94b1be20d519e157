import type { DeleteOptions, Status } from '#catalog/types/meta.v1.ts';
import { decodeInSteps } from '../../machinery/codec/decode.ts';
import { decodeProtobufInSteps } from '../../machinery/codec/decode-protobuf.ts';
import { badRequest, quote } from '../../machinery/errors/status-error.ts';
import { DecodeError } from '../../machinery/json/exact-parser.ts';
import { asJson } from '../../machinery/object.ts';
import { Splitter } from '../../machinery/steps/splitter.ts';
import { deleteCollection, deleteOne } from '../../registry/verbs/delete.ts';
import { deleteUnreadable, UNSAFE_OPTION } from '../../registry/verbs/unreadable.ts';
import { inTurns } from '../../turns/in-turns.ts';
import { readDocument, showJson } from '../body.ts';
import { ALL_MEDIA, inputMedia } from '../negotiate.ts';
import { checkDeleteOptions, deleteOptionsOf, listOptions } from '../options.ts';
import { Presenter } from '../presenter.ts';
import { sendList } from '../send-list.ts';
import { sendValue } from '../serialize.ts';
import { type Routed, readBody, writeRequestOf } from './handler.ts';

const KIND = 'DeleteOptions';

/** From the body, or if there is none, from the query. */
async function receiveOptions(routed: Routed): Promise<DeleteOptions> {
  const { request } = routed;
  const bytes = await readBody(request);
  const options = bytes.length === 0 ? deleteOptionsOf(request) : await decodeOptions(routed, bytes);
  // kube-apiserver records them under this version, whichever was sent.
  if (bytes.length > 0 && request.audit) {
    const recorded = asJson({ ...options, kind: KIND, apiVersion: 'meta.k8s.io/__internal' });
    await inTurns(
      request,
      request.audit.received(() => showJson(recorded)),
    );
  }
  const { features } = routed.api.catalog;
  if (!features.has('AllowUnsafeMalformedObjectDeletion')) options[UNSAFE_OPTION] = undefined;
  checkDeleteOptions(options, features, routed.name === '');
  return { ...options, kind: KIND, apiVersion: 'meta.k8s.io/v1' };
}

async function decodeOptions({ api, request }: Routed, bytes: Buffer): Promise<DeleteOptions> {
  const schema = api.catalog.struct(`meta.v1.${KIND}`);
  const document = await readDocument(inputMedia(request, ALL_MEDIA), bytes, KIND, true, request);
  if (document.kind && document.kind !== KIND)
    throw badRequest(`the body of a delete must be ${KIND}, not ${quote(document.kind)}`);
  try {
    return await inTurns(
      request,
      document.message
        ? decodeProtobufInSteps(schema, document.message)
        : decodeInSteps(schema, document.value, new Splitter()),
    );
  } catch (error) {
    throw error instanceof DecodeError ? badRequest(error.message) : error;
  }
}

export async function handleDelete(routed: Routed): Promise<void> {
  const { api, request, target, name } = routed;
  const { info } = target.resource;
  const presenter = new Presenter(api, target, request, 'object');
  const options = await receiveOptions(routed);
  const succeed = (rest: Partial<Status>): Promise<void> | undefined => {
    const status: Status = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success', ...rest };
    return sendValue(request, 200, presenter.output, api.catalog.struct('meta.v1.Status'), status);
  };
  if (options[UNSAFE_OPTION]) {
    await deleteUnreadable(api.registry, writeRequestOf(routed, options));
    return succeed({ details: { name, kind: info.kind }, code: 200 });
  }
  const result = await deleteOne(api.registry, writeRequestOf(routed, options));
  if (!result.removed || info.deleteReturnsObject)
    return presenter.send(!result.removed && options.orphanDependents === false ? 202 : 200, result);

  request.trace.reached('Object deleted from database');
  const details = { name, group: info.group, kind: info.name, uid: result.object.metadata.uid };
  return succeed({ details });
}

export async function handleDeleteCollection(routed: Routed): Promise<void> {
  const { api, request, target, namespace } = routed;
  const presenter = new Presenter(api, target, request, 'list');
  const query = listOptions(request, target.resource, namespace);
  const options = await receiveOptions(routed);
  await sendList(api, request, presenter, await deleteCollection(api.registry, writeRequestOf(routed, options), query));
}
