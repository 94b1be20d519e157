import type { Access, Authorizer, Decision } from '../contracts/authorizer.ts';
import type { Context } from '../contracts/context.ts';
import type { User } from '../contracts/user.ts';
import { forbidden, internalError, quote, type StatusError } from '../machinery/errors/status-error.ts';

/** A browser could be shown the message, so Kubernetes escapes it as HTML. */
const escapeHtml = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

function describe(user: User, { verb, isResource, path, group, resource, subresource, namespace }: Access): string {
  const cannot = `User ${quote(user.name)} cannot ${verb}`;
  if (!isResource) return `${cannot} path ${quote(path)}`;
  const scope = namespace ? `in the namespace ${quote(namespace)}` : 'at the cluster scope';
  return `${cannot} resource ${quote(subresource ? `${resource}/${subresource}` : resource)} in API group ${quote(group)} ${scope}`;
}

export function enforce({ verdict, reason, error }: Decision, user: User, access: Access): void {
  if (verdict === 'allow') return;
  if (error) throw internalError(error);
  throw accessRefusal(user, access, reason);
}

export function accessRefusal(user: User, access: Access, reason: string): StatusError {
  const why = escapeHtml(describe(user, access)) + (reason ? `: ${reason}` : '');
  return forbidden({ group: access.group, name: access.resource }, access.name, why);
}

/** Throws a 403 unless `user` is allowed. */
export async function requireAccess(
  authorizer: Authorizer,
  user: User,
  access: Access,
  context?: Context,
): Promise<void> {
  enforce(await authorizer.authorize(user, access, context), user, access);
}
