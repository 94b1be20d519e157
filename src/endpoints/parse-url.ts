import querystring from 'node:querystring';
import { fieldRequirements, labelRequirements } from '../authz/requirements.ts';
import type { Access, Requirement } from '../contracts/authorizer.ts';
import { headerText } from '../http/exchange.ts';
import { pathSegment } from '../machinery/validation/formats.ts';

export interface ParsedUrl {
  /** What is authorized is exactly what is routed: both read this. */
  readonly access: Access;
  readonly query: URLSearchParams;
  /** The path between its slashes, decoded. `..` is a name like any other. */
  readonly segments: readonly string[];
  /** For a resource: its own name, the object's, the subresource's, and whatever follows. */
  readonly parts: readonly string[];
  /** The path has a `%` that begins no escape. */
  readonly isMalformed: boolean;
}

const VERBS = new Map(
  Object.entries({ GET: 'get', HEAD: 'get', POST: 'create', PUT: 'update', PATCH: 'patch', DELETE: 'delete' }),
);

/** Go reads a flag as true unless it is absent, `0` or `false`. */
export function isTrue(value: string | null): boolean {
  return value !== null && value !== '0' && value.toLowerCase() !== 'false';
}

/** RBAC's `resourceNames` also allow a list that selects that name. */
function selectedName(fields: readonly Requirement[] | undefined): string {
  const name = fields?.find(({ key, operator }) => key === 'metadata.name' && operator === 'In')?.values[0];
  return name !== undefined && pathSegment(name).length === 0 ? name : '';
}

function splitPath(path: string): string[] {
  let [start, end] = [0, path.length];
  while (path[start] === '/') start++;
  while (end > start && path[end - 1] === '/') end--;
  return start === end ? [] : path.slice(start, end).split('/');
}

export function parseUrl(method: string, url: string): ParsedUrl {
  const mark = url.indexOf('?');
  const query = new URLSearchParams(mark < 0 ? undefined : url.slice(mark + 1));
  const sent = mark < 0 ? url : url.slice(0, mark);
  const isPlain = !/[%\x80-\xff]/.test(sent);
  const isMalformed = !isPlain && /%(?![0-9a-fA-F]{2})/.test(sent);
  const path = isPlain ? sent : querystring.unescape(headerText(sent));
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
    return { access, query, segments, parts: [], isMalformed };
  }

  let at = versionAt + 1;
  let verb = VERBS.get(method) ?? '';
  if ((segments[at] === 'watch' || segments[at] === 'proxy') && at + 1 < segments.length)
    verb = segments[at++] as string;
  const namespace = (segments[at] === 'namespaces' && segments[at + 1]) || '';
  const afterNamespace = segments[at + 2];
  if (
    segments[at] === 'namespaces' &&
    afterNamespace !== undefined &&
    afterNamespace !== 'status' &&
    afterNamespace !== 'finalize'
  )
    at += 2;
  const parts = segments.slice(at);

  let name = parts[1] ?? '';
  const selects = mark >= 0 && name === '' && (verb === 'get' || verb === 'delete');
  const fieldSelector = selects ? fieldRequirements(query.get('fieldSelector')) : undefined;
  const labelSelector = selects ? labelRequirements(query.get('labelSelector')) : undefined;
  if (name === '' && verb === 'delete') verb = 'deletecollection';
  if (name === '' && verb === 'get') {
    verb = isTrue(query.get('watch')) ? 'watch' : 'list';
    name = selectedName(fieldSelector);
  }
  const group = versionAt === 2 ? (segments[1] as string) : '';
  const version = segments[versionAt] as string;
  const access = {
    verb,
    isResource: true,
    path,
    group,
    version,
    resource: parts[0] ?? '',
    subresource: parts[2] ?? '',
    namespace,
    name,
    fieldSelector,
    labelSelector,
  };
  return { access, query, segments, parts, isMalformed };
}
