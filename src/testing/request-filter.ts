import type { ApiRequest } from '../endpoints/api-request.ts';
import type { RecordedRequest, RequestFilter } from './api.ts';
import { userNameOf } from './identity.ts';

export type RequestFacts = Pick<RecordedRequest, 'verb' | (typeof COMPARED)[number]>;

const COMPARED = ['group', 'resource', 'namespace', 'name', 'user', 'path'] as const;
export const FILTER_KEYS = ['verb', ...COMPARED, 'serviceAccount'] as const;

export function factsOf({ access, user }: ApiRequest): RequestFacts {
  const { verb, group, resource, subresource, namespace, name, path } = access;
  const qualified = subresource ? `${resource}/${subresource}` : resource;
  return { verb, group, resource: qualified, namespace, name, user: user.name, path };
}

export function matcherOf({ verb, serviceAccount, ...rest }: RequestFilter): (request: RequestFacts) => boolean {
  const verbs = verb === undefined ? undefined : [verb].flat();
  const account = serviceAccount === undefined ? undefined : userNameOf({ serviceAccount });
  return (request) =>
    (verbs?.includes(request.verb) ?? true) &&
    (account === undefined || request.user === account) &&
    COMPARED.every((key) => rest[key] === undefined || rest[key] === request[key]);
}
