import { get } from '../../registry/verbs/get.ts';
import { list } from '../../registry/verbs/list.ts';
import { storeReadError } from '../../registry/verbs/unreadable.ts';
import { Unreadable } from '../../storage/transformer.ts';
import { listOptions } from '../options.ts';
import { Presenter } from '../presenter.ts';
import { sendList } from '../send-list.ts';
import type { Routed } from './handler.ts';

export async function handleGet({ api, request, target, namespace, name }: Routed): Promise<void> {
  const presenter = new Presenter(api, target, request, 'object');
  const entry = await get(api.registry, target.resource, name, namespace, request.query.get('resourceVersion') ?? '');
  if (presenter.problem) throw presenter.problem;
  await presenter.send(200, { entry });
}

export async function handleList({ api, request, target, namespace }: Routed): Promise<void> {
  const presenter = new Presenter(api, target, request, 'list');
  try {
    const page = await list(api.registry, target.resource, listOptions(request, target.resource, namespace), request);
    if (presenter.problem) throw presenter.problem;
    await sendList(api, request, presenter, page);
  } catch (error) {
    if (!(error instanceof Unreadable) || !api.catalog.features.has('AllowUnsafeMalformedObjectDeletion')) throw error;
    throw await storeReadError(error, target.resource, namespace, request);
  }
}
