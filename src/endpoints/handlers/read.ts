import { get } from '../../registry/verbs/get.ts';
import { list } from '../../registry/verbs/list.ts';
import { listOptions } from '../options.ts';
import { Presenter } from '../presenter.ts';
import { sendList } from '../send-list.ts';
import type { Routed } from './handler.ts';

export function handleGet({ api, request, target, namespace, name }: Routed): Promise<void> | undefined {
  const presenter = new Presenter(api, target, request, 'object');
  const entry = get(api.registry, target.resource, name, namespace, request.query.get('resourceVersion') ?? '');
  return entry instanceof Promise
    ? entry.then((found) => presenter.send(200, { entry: found }))
    : presenter.send(200, { entry });
}

export async function handleList({ api, request, target, namespace }: Routed): Promise<void> {
  const presenter = new Presenter(api, target, request, 'list');
  const page = await list(api.registry, target.resource, listOptions(request, target.resource, namespace), request);
  await sendList(api, request, presenter, page);
}
