import { asFieldRequirements, asLabelRequirements } from '../authz/requirements.ts';
import type { Access } from '../contracts/authorizer.ts';
import { exactName } from '../machinery/selectors/fields.ts';
import { pathSegment } from '../machinery/validation/formats.ts';
import type { Features } from '../releases/features.ts';
import { type ListParameters, listParametersOf } from './list-parameters.ts';
import { BAD_ESCAPE, isTrue, parseQuery, unescapeUrl } from './query.ts';

/** The one reading of a request's method and URL. Authorization, routing, admission and audit all use it. */
export interface ParsedUrl {
  readonly access: Access;
  readonly query: URLSearchParams;
  /** The query as it was sent, with its `?`, for a proxy to pass on. */
  readonly search: string;
  /** The path between its slashes, decoded. `..` is a name like any other. */
  readonly segments: readonly string[];
  /** Absent unless the path is a resource's. */
  readonly shape: PathShape | undefined;
  /** Present for a list, a watch and a deletecollection. */
  readonly list: ListParameters | undefined;
  /** The path has a `%` that begins no escape. */
  readonly isMalformed: boolean;
}

/** How a resource's path is spelt: `[watch/|proxy/][namespaces/NAMESPACE/]RESOURCE[/NAME[/SUBRESOURCE[/REST]]]`. */
export interface PathShape {
  /** An old way to name the verb, whatever the method. */
  readonly prefix: 'watch' | 'proxy' | undefined;
  /** False for `namespaces/NAME` itself, although that is authorized within NAME. */
  readonly isBelowNamespace: boolean;
  /** Undefined where the path ends before it. A list's `access.name` comes from its selector instead. */
  readonly name: string | undefined;
  readonly rest: readonly string[];
}

const VERBS = new Map(
  Object.entries({ GET: 'get', HEAD: 'get', POST: 'create', PUT: 'update', PATCH: 'patch', DELETE: 'delete' }),
);

/** The verb that a method has for one object, or `''`. */
export const verbOfMethod = (method: string): string => VERBS.get(method) ?? '';

/** HTTP/1.1 lets a client send these before the path. */
const SCHEME_AND_HOST = /^https?:\/\/[^/?]*/i;

function splitPath(path: string): string[] {
  let [start, end] = [0, path.length];
  while (path[start] === '/') start++;
  while (end > start && path[end - 1] === '/') end--;
  return start === end ? [] : path.slice(start, end).split('/');
}

/** RBAC's `resourceNames` also allow a list that selects that name. */
function selectedName({ fields = [], problem }: ListParameters): string {
  const name = problem ? undefined : exactName(fields);
  return name !== undefined && pathSegment(name).length === 0 ? name : '';
}

export function parseUrl(method: string, target: string, features?: Features): ParsedUrl {
  const url = target[0] === '/' ? target : target.replace(SCHEME_AND_HOST, '');
  const mark = url.indexOf('?');
  const sent = mark < 0 ? url : url.slice(0, mark);
  const search = mark < 0 ? '' : url.slice(mark);
  const query = parseQuery(search.slice(1));
  const path = unescapeUrl(sent);
  const isMalformed = BAD_ESCAPE.test(sent);
  const segments = splitPath(path);

  const versionAt = segments[0] === 'api' ? 1 : segments[0] === 'apis' ? 2 : Infinity;
  if (segments.length < versionAt + 2) {
    const access = {
      verb: method.toLowerCase(),
      isResource: false,
      path,
      group: '',
      version: '',
      resource: '',
      subresource: '',
      namespace: '',
      name: '',
    };
    return { access, query, search, segments, shape: undefined, list: undefined, isMalformed };
  }

  let at = versionAt + 1;
  const first = segments[at];
  const prefix = (first === 'watch' || first === 'proxy') && at + 1 < segments.length ? first : undefined;
  if (prefix) at++;
  const namespace = (segments[at] === 'namespaces' && segments[at + 1]) || '';
  const third = segments[at + 2];
  const isBelowNamespace =
    segments[at] === 'namespaces' && third !== undefined && third !== 'status' && third !== 'finalize';
  if (isBelowNamespace) at += 2;
  const shape: PathShape = { prefix, isBelowNamespace, name: segments[at + 1], rest: segments.slice(at + 3) };

  let verb = prefix ?? verbOfMethod(method);
  let name = shape.name ?? '';
  const selects = name === '' && (verb === 'get' || verb === 'delete');
  const list = selects || verb === 'watch' ? listParametersOf(query, features) : undefined;
  if (selects && verb === 'delete') verb = 'deletecollection';
  else if (selects && list) {
    verb = isTrue(query.get('watch')) ? 'watch' : 'list';
    name = selectedName(list);
  }
  const access = {
    verb,
    isResource: true,
    path,
    group: versionAt === 2 ? (segments[1] as string) : '',
    version: segments[versionAt] as string,
    resource: segments[at] as string,
    subresource: prefix === 'proxy' ? '' : (segments[at + 2] ?? ''),
    namespace,
    name,
    fieldSelector: selects && list?.fields?.length ? asFieldRequirements(list.fields) : undefined,
    labelSelector: selects && list?.labels?.length ? asLabelRequirements(list.labels) : undefined,
  };
  return { access, query, search, segments, shape, list, isMalformed };
}
