import { badRequest, methodNotAllowed, noSuchResource, quote } from '../machinery/errors/status-error.ts';
import { pathSegment } from '../machinery/validation/formats.ts';
import type { Resource } from '../registry/resource.ts';
import type { Target } from '../registry/target.ts';
import type { Api } from './api.ts';
import type { ApiRequest } from './api-request.ts';
import { handleConnect } from './handlers/connect.ts';
import { handleDelete, handleDeleteCollection } from './handlers/delete.ts';
import type { Handler } from './handlers/handler.ts';
import { handlePatch } from './handlers/patch.ts';
import { handleGet, handleList } from './handlers/read.ts';
import { handleWatch } from './handlers/watch.ts';
import { handleCreate, handleUpdate } from './handlers/write.ts';

/** For each verb: whether its URL must name an object, must not, or may. */
const HANDLERS = new Map<string, { handle: Handler; named?: boolean }>([
  ['get', { handle: handleGet, named: true }],
  ['list', { handle: handleList, named: false }],
  ['watch', { handle: handleWatch }],
  ['create', { handle: handleCreate, named: false }],
  ['update', { handle: handleUpdate, named: true }],
  ['patch', { handle: handlePatch, named: true }],
  ['delete', { handle: handleDelete, named: true }],
  ['deletecollection', { handle: handleDeleteCollection, named: false }],
]);

function findTarget({ access, url }: ApiRequest, resource: Resource): Target {
  const { namespaced } = resource.info;
  const target = resource.target(access.subresource);
  const isInNamespace = access.namespace !== '' && access.resource !== 'namespaces';
  const isMisplaced = namespaced ? !access.namespace && url.parts.length > 1 : isInNamespace;
  const ownParts = access.subresource === 'proxy' ? 3 : url.parts.length;
  const isMalformed = ownParts > 3 || url.segments.lastIndexOf('', ownParts - url.parts.length - 1) >= 0;
  if (!target || isMisplaced || isMalformed || access.verb === 'proxy') throw noSuchResource();
  return target;
}

/** Answers an authorized request for one of `resource`'s URLs. */
export function route(api: Api, request: ApiRequest, resource: Resource): Promise<void> | undefined {
  const { verb } = request.access;
  const { method } = request.exchange;
  const target = findTarget(request, resource);
  const name = request.url.parts[1] ?? '';
  const namespace = resource.info.namespaced ? request.access.namespace : '';

  const connection =
    target.subresource && !resource.info.group && api.connections.get(`${resource.info.name}/${target.subresource}`);
  if (connection) {
    const isAllowed = connection.carries === 'proxy' || (target.verbs.includes(verb) && method !== 'HEAD');
    if (!isAllowed) throw methodNotAllowed();
    request.target = target;
    return handleConnect({ api, request, target, namespace, name }, connection);
  }

  const handler = HANDLERS.get(verb);
  const isNamed = name !== '' && !(verb === 'create' && target.subresource);
  const isRead = verb === 'list' || verb === 'watch';
  const lacksNamespace = resource.info.namespaced && !namespace && !isRead;
  const isWrongMethod = method === 'HEAD' || (isRead && method !== 'GET');
  if (
    !handler ||
    !target.verbs.includes(verb) ||
    (handler.named ?? isNamed) !== isNamed ||
    lacksNamespace ||
    isWrongMethod
  )
    throw methodNotAllowed();

  if (resource.definition.deprecation) request.warn(resource.definition.deprecation);
  const [problem] = pathSegment(name);
  if (problem) throw badRequest(`Name parameter invalid: ${quote(name)}: ${pathSegment(name).join(';')}`);
  if (pathSegment(namespace).length > 0) throw badRequest(`Namespace parameter invalid: ${quote(namespace)}`);
  request.target = target;
  return handler.handle({ api, request, target, namespace, name });
}
