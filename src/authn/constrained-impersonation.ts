// Impersonation that is granted for some requests only. Each mode has a verb for whom, and a verb for what they do.
import { type Access, type Authorizer, accessTo } from '../contracts/authorizer.ts';
import type { Context } from '../contracts/context.ts';
import type { User } from '../contracts/user.ts';
import { quote, StatusError } from '../machinery/errors/status-error.ts';
import { Check } from '../machinery/validation/check.ts';
import { dnsSubdomain } from '../machinery/validation/formats.ts';
import { accessRefusal } from '../registry/access.ts';
import { ExpiringCache } from '../webhooks/expiring-cache.ts';
import { type Impersonation, serviceAccountOf } from './impersonation.ts';

const OWN = { group: 'authentication.k8s.io', version: 'v1' };
const NODE_NAME = 'authentication.kubernetes.io/node-name';
/** With this many groups or extra values, one grant for `*` is tried first. */
const MANY = 4;
const REMEMBER_MS = 3_600_000;

type Mode = 'associated-node' | 'arbitrary-node' | 'serviceaccount' | 'user-info' | 'legacy';

function nodeOf(userName: string): string | undefined {
  const name = /^system:node:(.+)$/.exec(userName)?.[1];
  return name && dnsSubdomain(name).length === 0 ? name : undefined;
}

/** Those that can grant it, in the order in which they are tried. */
function modesFor({ name, uid, groups, extra }: User, caller: User): Mode[] {
  const node = nodeOf(name);
  if (!node && !serviceAccountOf(name)) return ['user-info', 'legacy'];
  if (uid || extra || groups.length > 0) return ['legacy'];
  if (!node) return ['serviceaccount', 'legacy'];
  const [own, ...others] = caller.extra?.[NODE_NAME] ?? [];
  const isOwnNode = own === node && others.length === 0 && serviceAccountOf(caller.name);
  return [...(isOwnNode ? (['associated-node'] as const) : []), 'arbitrary-node', 'legacy'];
}

function keyProblem(key: string): string | undefined {
  const check = Check.root().at('extra.key');
  const [, domain = '', path] = /^([^/]+)\/(.+)$/s.exec(key) ?? [];
  const pattern = "[A-Za-z0-9/\\-._~%!$&'()*+,;=:]+";
  if (path === undefined) check.invalid(key, 'must be a domain-prefixed path (such as "acme.io/foo")');
  else {
    check.matches(domain, dnsSubdomain);
    check.holds(
      new RegExp(`^${pattern}$`).test(path),
      path,
      `Invalid path (regex used for validation is '${pattern}')`,
    );
  }
  return check.failed ? check.summary() : undefined;
}

function extraProblem([key, values]: [string, readonly string[]]): string[] {
  if (key === '') return ['impersonating the empty string key in extra is not allowed'];
  const problem = keyProblem(key);
  if (problem) return [`impersonating an invalid key in extra is not allowed: ${problem}`];
  if (key !== key.toLowerCase()) return [`impersonating a non-lowercase key in extra is not allowed: ${quote(key)}`];
  return values.includes('') ? ['impersonating the empty string value in extra is not allowed'] : [];
}

/** One mode's questions about one request. Each method throws a 403 unless the answer is yes. */
class Inquiry {
  private readonly verb: string;
  private readonly isConstrained: boolean;
  private readonly caller: User;

  constructor(
    private readonly mode: Mode,
    caller: User,
    private readonly authorizer: Authorizer,
    private readonly context: Context,
  ) {
    this.isConstrained = mode !== 'legacy';
    this.verb = this.isConstrained ? `impersonate:${mode}` : 'impersonate';
    // The grant is for whichever node the caller is on, so authorizers are not told which.
    const keys = { 'authentication.kubernetes.io/associated-node-keys': Object.keys(caller.extra ?? {}).sort() };
    this.caller = mode === 'associated-node' ? { ...caller, extra: keys } : caller;
  }

  async requireAll({ name, uid, groups, extra = {} }: User, access: Access): Promise<void> {
    if (this.isConstrained) await this.require({ ...access, verb: `impersonate-on:${this.mode}:${access.verb}` });
    const [account, node] = [serviceAccountOf(name), this.isConstrained && nodeOf(name)];
    if (node) await this.require(this.to('nodes', { name: this.mode === 'associated-node' ? '*' : node }));
    else await this.require(account ? this.to('serviceaccounts', account) : this.to('users', { name }));
    if (uid) await this.require(this.to('uids', { ...OWN, name: uid }));
    await this.requireGroups(groups);
    await this.requireExtra(Object.entries(extra));
  }

  private async requireGroups(groups: readonly string[]): Promise<void> {
    const to = (name: string): Access => this.to('groups', { name });
    if (this.isConstrained && groups.includes(''))
      throw accessRefusal(this.caller, to(''), 'impersonating the empty string group is not allowed');
    if (this.isConstrained && groups.includes('system:masters'))
      throw accessRefusal(this.caller, to('system:masters'), 'impersonating the system:masters group is not allowed');
    await this.requireEach(groups.map(to), to('*'));
  }

  private async requireExtra(extra: [string, readonly string[]][]): Promise<void> {
    const to = (subresource: string, name: string): Access => this.to('userextras', { ...OWN, subresource, name });
    const [problem] = this.isConstrained ? extra.flatMap(extraProblem) : [];
    if (problem) throw accessRefusal(this.caller, to('', ''), problem);
    await this.requireEach(
      extra.flatMap(([key, values]) => values.map((value) => to(key, value))),
      to('*', '*'),
    );
  }

  private async requireEach(each: readonly Access[], any: Access): Promise<void> {
    if (this.isConstrained && each.length >= MANY && !(await this.refusal(any))) return;
    for (const access of each) await this.require(access);
  }

  private to(resource: string, rest: Partial<Access>): Access {
    return accessTo({ ...OWN, ...(!this.isConstrained && { group: '' }), verb: this.verb, resource, ...rest });
  }

  private async require(access: Access): Promise<void> {
    const refusal = await this.refusal(access);
    if (refusal) throw refusal;
  }

  private async refusal(access: Access): Promise<StatusError | undefined> {
    const { verdict, reason, error } = await this.authorizer.authorize(this.caller, access, this.context);
    return verdict === 'allow'
      ? undefined
      : accessRefusal(this.caller, access, [error, reason].filter(Boolean).join(': '));
  }
}

export interface Granted {
  readonly user: User;
  /** The verb that allowed it, unless that is plain `impersonate`. */
  readonly constraint?: string;
}

export class ConstrainedImpersonation {
  /** By caller. It is tried first, and so its refusal is the one that a caller hears. */
  private readonly lastModes = new ExpiringCache<{ readonly mode: Mode }>();

  constructor(private readonly authorizer: Authorizer) {}

  /** Rejects with the first mode's 403 if no mode allows it. */
  async grant(caller: User, { asked, user }: Impersonation, access: Access, context: Context): Promise<Granted> {
    const last = this.lastModes.get(caller.name)?.mode;
    let first: StatusError | undefined;
    for (const mode of modesFor(asked, caller).sort((a, b) => Number(b === last) - Number(a === last))) {
      try {
        await new Inquiry(mode, caller, this.authorizer, context).requireAll(asked, access);
      } catch (error) {
        if (!(error instanceof StatusError) || error.code !== 403) throw error;
        first ??= error;
        continue;
      }
      if (mode !== last) this.lastModes.set(caller.name, { mode }, REMEMBER_MS);
      if (mode === 'legacy') return { user };
      const groups = mode.endsWith('-node') ? ['system:nodes', ...user.groups] : user.groups;
      return { user: { ...user, groups }, constraint: `impersonate:${mode}` };
    }
    throw first;
  }
}
