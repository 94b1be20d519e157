// What metrics and logs call a request. Every result is one of a few words, whatever the client sent.
import type { ApiRequest } from '../endpoints/api-request.ts';

const METHODS = new Set(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS']);

export function verbOf(request: ApiRequest): string {
  const { verb } = request.access;
  const { method } = request.exchange;
  if (verb === 'list') return 'LIST';
  if (verb === 'watch') return 'WATCH';
  if (request.isConnection) return 'CONNECT';
  if (method === 'PATCH' && request.header('content-type').startsWith('application/apply-patch+')) return 'APPLY';
  return METHODS.has(method) ? method : 'other';
}

export function scopeOf({ access }: ApiRequest): string {
  if (!access.isResource) return '';
  if (access.name || access.verb === 'create') return 'resource';
  return access.namespace ? 'namespace' : 'cluster';
}

export function dryRunOf({ query }: ApiRequest): string {
  if (query.size === 0 || !query.has('dryRun')) return '';
  return query.getAll('dryRun').every((value) => value === 'All') ? 'All' : 'invalid';
}

const ROOTS = new Map(
  ['api', 'apis', 'healthz', 'livez', 'readyz', 'metrics', 'openapi', 'version'].map((root) => [root, `/${root}`]),
);

/** For a path that is no resource's. */
export const rootOf = ({ url }: ApiRequest): string => ROOTS.get(url.segments[0] ?? '') ?? '';
