import { type Access, accessTo } from '../contracts/authorizer.ts';
import { anonymousUser, type User } from '../contracts/user.ts';
import { badRequest } from '../machinery/errors/status-error.ts';
import { dnsLabel, dnsSubdomain } from '../machinery/validation/formats.ts';
import { type Exchange, headerValues } from '../net/exchange.ts';
import { withAuthenticated } from './authenticator.ts';
import { extraFrom } from './front-proxy.ts';
import { serviceAccountGroups } from './service-account-token.ts';

export interface Impersonation {
  /** As the headers give it. */
  readonly asked: User;
  /** With the groups that the server adds. */
  readonly user: User;
  /** The caller must be allowed every one of these. */
  readonly needs: readonly Access[];
}

export function serviceAccountOf(userName: string): { namespace: string; name: string } | undefined {
  const [, namespace = '', name = ''] = /^system:serviceaccount:([^:]*):([^:]*)$/.exec(userName) ?? [];
  return dnsLabel(namespace).length + dnsSubdomain(name).length === 0 ? { namespace, name } : undefined;
}

/** Whom a request asks to be taken for, if anyone. */
export function impersonationOf(exchange: Exchange): Impersonation | undefined {
  let isAsked = false;
  for (const name in exchange.headers) isAsked ||= name.startsWith('impersonate-');
  if (!isAsked) return undefined;

  const [name] = headerValues(exchange, 'impersonate-user');
  const [uid] = headerValues(exchange, 'impersonate-uid');
  const askedGroups = headerValues(exchange, 'impersonate-group');
  const extra = extraFrom(exchange, ['impersonate-extra-']);
  if (!name && !uid && !extra && askedGroups.length === 0) return undefined;
  if (!name) throw badRequest('impersonating groups, a uid or extra fields needs the header Impersonate-User');

  const account = serviceAccountOf(name);
  const own = { group: 'authentication.k8s.io', version: 'v1' };
  const needs: Partial<Access>[] = [
    account ? { resource: 'serviceaccounts', ...account } : { resource: 'users', name },
    ...askedGroups.map((group) => ({ resource: 'groups', name: group })),
    ...Object.entries(extra ?? {}).flatMap(([key, values]) =>
      values.map((value) => ({ ...own, resource: 'userextras', subresource: key, name: value })),
    ),
    ...(uid ? [{ ...own, resource: 'uids', name: uid }] : []),
  ];
  const given = account && askedGroups.length === 0 ? serviceAccountGroups(account.namespace) : askedGroups;
  const groups =
    name === anonymousUser.name ? [...new Set([...given, ...anonymousUser.groups])] : withAuthenticated(given);
  return {
    asked: { name, uid, groups: askedGroups, extra },
    user: { name, uid, groups, extra },
    needs: needs.map((need) => accessTo({ verb: 'impersonate', ...need })),
  };
}
