import type { Access } from '../contracts/authorizer.ts';
import {
  badRequest,
  methodNotAllowed,
  noSuchResource,
  notFound,
  quote,
  verbNotSupported,
} from '../machinery/errors/status-error.ts';
import { pathSegment } from '../machinery/validation/formats.ts';
import type { Connection } from '../registry/connection.ts';
import { removedIn } from '../registry/definition.ts';
import type { Resource } from '../registry/resource.ts';
import type { Target } from '../registry/target.ts';
import { findTarget } from '../registry/target.ts';
import { checkUrlName } from '../registry/verbs/incoming.ts';
import type { Api } from './api.ts';
import type { ApiRequest } from './api-request.ts';
import { handleConnect } from './handlers/connect.ts';
import { handleDelete, handleDeleteCollection } from './handlers/delete.ts';
import type { Handler } from './handlers/handler.ts';
import { handlePatch } from './handlers/patch.ts';
import { handleGet, handleList } from './handlers/read.ts';
import { handleWatch } from './handlers/watch.ts';
import { handleCreate, handleUpdate } from './handlers/write.ts';
import { type PathShape, verbOfMethod } from './parse-url.ts';

const HANDLERS = new Map<string, Handler>([
  ['get', handleGet],
  ['list', handleList],
  ['watch', handleWatch],
  ['create', handleCreate],
  ['update', handleUpdate],
  ['patch', handlePatch],
  ['delete', handleDelete],
  ['deletecollection', handleDeleteCollection],
]);

/** Whether any method is served at this path. */
function hasPath({ resource, subresource, verbs }: Target, shape: PathShape, connection?: Connection): boolean {
  if (shape.prefix === 'proxy') return false;
  if (shape.prefix === 'watch' && (subresource || !verbs.includes('watch'))) return false;
  if (shape.rest.length > 0 && connection?.carries !== 'proxy') return false;
  if (!resource.info.namespaced) return !shape.isBelowNamespace;
  return shape.isBelowNamespace || (shape.name === undefined && verbs.includes('list'));
}

function takesMethod(
  { access, exchange }: ApiRequest,
  target: Target,
  shape: PathShape,
  connection?: Connection,
): boolean {
  const { method } = exchange;
  if (connection?.carries === 'proxy') return method === 'OPTIONS' || verbOfMethod(method) !== '';
  if (method === 'HEAD') return false;
  if (target.subresource) return target.verbs.includes(verbOfMethod(method));
  const { verb } = access;
  if (verb === 'watch' && !target.verbs.includes(verb) && target.verbs.includes('list'))
    throw verbNotSupported(target.resource.info, verb);
  if (!target.verbs.includes(verb)) return false;
  if (verb === 'list' || verb === 'watch') return method === 'GET';
  if (target.resource.info.namespaced && !shape.isBelowNamespace) return false;
  return (verb === 'create' || verb === 'deletecollection') === (shape.name === undefined);
}

function builtInTarget(request: ApiRequest, resource: Resource, shape: PathShape, connection?: Connection): Target {
  const target = findTarget(resource, request.access.subresource);
  if (!target || !hasPath(target, shape, connection)) throw noSuchResource();
  if (!takesMethod(request, target, shape, connection)) throw methodNotAllowed();
  return target;
}

const ACROSS_NAMESPACES = ['list', 'watch'];

/** Whether a request is within the reach of a custom resource. If not, it is answered as if there were none. */
export const fitsScope = ({ verb, namespace }: Access, { info }: Resource): boolean =>
  !info.custom || (info.namespaced ? namespace !== '' || ACROSS_NAMESPACES.includes(verb) : namespace === '');

/** A custom resource is routed by its verb alone, however the path is spelt. */
function customTarget({ access }: ApiRequest, resource: Resource, shape: PathShape): Target {
  const target = findTarget(resource, access.subresource);
  if (!target) throw notFound(resource.info, access.name);
  // A create that was authorized for the name in its path would make the object that its body names.
  const isNamedCreate = access.verb === 'create' && shape.name !== undefined;
  if (!target.verbs.includes(access.verb) || isNamedCreate) throw verbNotSupported(resource.info, access.verb);
  if (!shape.name && (access.verb === 'update' || access.verb === 'patch')) throw badRequest('name must be provided');
  return target;
}

/** Answers an authorized request for one of `resource`'s URLs. */
export function route(api: Api, request: ApiRequest, resource: Resource): Promise<void> | undefined {
  const { access } = request;
  const shape = request.url.shape as PathShape;
  const { info } = resource;
  const connection =
    access.subresource && !info.group ? api.connections.get(`${info.name}/${access.subresource}`) : undefined;
  const target = info.custom
    ? customTarget(request, resource, shape)
    : builtInTarget(request, resource, shape, connection);

  const { deprecation } = resource.definition;
  if (deprecation) {
    request.warn(deprecation);
    request.audit?.deprecated(target.schema.declared ? undefined : removedIn(deprecation));
  }
  const name = shape.name ?? '';
  const namespace = info.namespaced ? access.namespace : '';
  if (shape.name === '') throw badRequest('name must be provided');
  if (info.namespaced && !namespace && !ACROSS_NAMESPACES.includes(access.verb))
    throw badRequest('Namespace parameter required.');
  // An update's body is looked at first.
  if (access.verb !== 'update' || connection) checkUrlName(name);
  if (pathSegment(namespace).length > 0) throw badRequest(`Namespace parameter invalid: ${quote(namespace)}`);

  request.target = target;
  const routed = { api, request, target, namespace, name };
  return connection ? handleConnect(routed, connection) : (HANDLERS.get(access.verb) as Handler)(routed);
}
