import type { PolicyRule } from '#catalog/types/rbac.v1.ts';
import type { Eventually } from '../machinery/object.ts';
import type { Context } from './context.ts';
import type { User } from './user.ts';

/** One term of a selector. `a=b` is `In` with one value, and `a!=b` is `NotIn`. */
export interface Requirement {
  readonly key: string;
  readonly operator: string;
  readonly values: readonly string[];
}

/** What a request wants to do. Parts that do not apply are `''`. */
export interface Access {
  readonly verb: string;
  /** False for a path such as `/healthz`, which has only a verb and a path. */
  readonly isResource: boolean;
  readonly path: string;
  readonly group: string;
  readonly version: string;
  readonly resource: string;
  readonly subresource: string;
  readonly namespace: string;
  readonly name: string;
  /** What narrows a list, a watch or a deletecollection. Terms that cannot be read are left out, which asks for more. */
  readonly fieldSelector?: readonly Requirement[];
  readonly labelSelector?: readonly Requirement[];
}

export interface Decision {
  /** `none` leaves it to the next authorizer, and is a refusal if there is none. */
  readonly verdict: 'allow' | 'deny' | 'none';
  readonly reason: string;
  /** What went wrong while deciding. */
  readonly error?: string;
}

export interface GrantedRules {
  readonly rules: readonly PolicyRule[];
  readonly problems: readonly string[];
  /** More may be allowed than the rules say. */
  readonly incomplete?: boolean;
}

export interface Authorizer {
  /** If it has to wait and `context` is cancelled meanwhile, it rejects. */
  authorize(user: User, access: Access, context?: Context): Eventually<Decision>;
  /** For a SelfSubjectRulesReview. Absent if it grants nothing. */
  rulesOf?(user: User, namespace: string): GrantedRules;
}

/** What RBAC grants, whether or not it is among the authorizers. */
export interface RuleResolver {
  /** `problems` names the roles that are bound and do not exist. */
  rulesOf(user: User, namespace: string): { rules: PolicyRule[]; problems: string[] };
}

const NO_ACCESS: Access = {
  verb: '',
  isResource: true,
  path: '',
  group: '',
  version: '',
  resource: '',
  subresource: '',
  namespace: '',
  name: '',
};

export const accessTo = (parts: Partial<Access>): Access => ({ ...NO_ACCESS, ...parts });
