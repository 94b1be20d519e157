// `authorizer.group('apps').resource('deployments').check('get').allowed()`
import { type Access, accessTo } from '../../contracts/authorizer.ts';
import { serviceAccountUserName, type User } from '../../contracts/user.ts';
import { dnsLabel, dnsSubdomain } from '../../machinery/validation/formats.ts';
import { costBySize, fixedCost, traversal } from '../cost/model.ts';
import { BOOL, STRING, type Type } from '../types.ts';
import { MapValue, objectType } from '../values/collections.ts';
import { CelError, type Result, type Value, ValueObject } from '../values/value.ts';
import { type Library, method } from './declaration.ts';

export interface Question {
  readonly user: User;
  readonly access: Access;
  readonly fieldSelector?: string;
  readonly labelSelector?: string;
}

export interface Answer {
  readonly allowed: boolean;
  readonly reason: string;
  readonly error?: string;
}

/** It may throw, so that its caller can wait for the answer and run the expression again. */
export type Ask = (question: Question) => Answer;

/** A question that is being put together. */
class Draft extends MapValue {
  constructor(
    private readonly stage: Type,
    readonly ask: Ask,
    readonly question: Question,
    private readonly requestResource?: Draft,
  ) {
    super();
  }

  override get type(): Type {
    return this.stage;
  }

  keys(): readonly Value[] {
    return [];
  }

  get(key: Value): Result | undefined {
    return key === 'requestResource' ? this.requestResource : undefined;
  }

  override equals(other: Value): boolean {
    return other === this;
  }

  with(stage: Type, access: Partial<Access>, rest?: Partial<Question>): Draft {
    return new Draft(stage, this.ask, { ...this.question, ...rest, access: { ...this.question.access, ...access } });
  }
}

class Decision extends ValueObject {
  constructor(readonly answer: Answer) {
    super();
  }

  get type(): Type {
    return DECISION;
  }

  equals(other: Value): boolean {
    return other === this;
  }
}

const PATH = objectType<Draft>('kubernetes.authorization.PathCheck');
const GROUP = objectType<Draft>('kubernetes.authorization.GroupCheck');
const RESOURCE = objectType<Draft>('kubernetes.authorization.ResourceCheck');
const DECISION: Type<Decision> = objectType<Decision>('kubernetes.authorization.Decision');
export const AUTHORIZER = objectType<Draft>('kubernetes.authorization.Authorizer', (name) =>
  name === 'requestResource' ? RESOURCE : undefined,
);

/** Two checks fit in one expression's limit. */
const CHECK = { cost: fixedCost(350_000) };
const SELECTOR = { cost: costBySize((_, length) => 10 + traversal(length) + Math.ceil(length / 2) * 50) };

/** The value of `authorizer`. `requested` is what `authorizer.requestResource` asks about. */
export function authorizerValue(ask: Ask, user: User, requested: Partial<Access>): Value {
  const requestResource = new Draft(RESOURCE, ask, { user, access: accessTo({ ...requested, version: '*' }) });
  return new Draft(AUTHORIZER, ask, { user, access: accessTo({}) }, requestResource);
}

function asServiceAccount(draft: Draft, namespace: string, name: string): Result {
  if (dnsSubdomain(name).length > 0) return new CelError('Invalid service account name');
  if (dnsLabel(namespace).length > 0) return new CelError('Invalid service account namespace');
  const groups = ['system:serviceaccounts', `system:serviceaccounts:${namespace}`];
  return draft.with(AUTHORIZER, {}, { user: { name: serviceAccountUserName(namespace, name), groups } });
}

const decide = (draft: Draft, verb: string): Decision =>
  new Decision(draft.ask(draft.with(RESOURCE, { verb }).question));

export const authorizer = (withSelectors = true): Library => ({
  overloads: [
    method('serviceAccount', [AUTHORIZER, STRING, STRING], AUTHORIZER, asServiceAccount),
    method('path', [AUTHORIZER, STRING], PATH, (draft, path) =>
      path.trim() ? draft.with(PATH, { isResource: false, path }) : new CelError('path must not be empty'),
    ),
    method('group', [AUTHORIZER, STRING], GROUP, (draft, group) => draft.with(GROUP, { group, version: '*' })),
    method('resource', [GROUP, STRING], RESOURCE, (draft, resource) =>
      resource.trim() ? draft.with(RESOURCE, { resource }) : new CelError('resource must not be empty'),
    ),
    ...['subresource', 'namespace', 'name'].map((part) =>
      method(part, [RESOURCE, STRING], RESOURCE, (draft, text) => draft.with(RESOURCE, { [part]: text })),
    ),
    ...(withSelectors ? ['fieldSelector', 'labelSelector'] : []).map((part) =>
      method(part, [RESOURCE, STRING], RESOURCE, (draft, text) => draft.with(RESOURCE, {}, { [part]: text }), SELECTOR),
    ),
    method('check', [PATH, STRING], DECISION, decide, CHECK),
    method('check', [RESOURCE, STRING], DECISION, decide, CHECK),
    method('allowed', [DECISION], BOOL, ({ answer }) => answer.allowed),
    method('reason', [DECISION], STRING, ({ answer }) => answer.reason),
    method('errored', [DECISION], BOOL, ({ answer }) => answer.error !== undefined),
    method('error', [DECISION], STRING, ({ answer }) => answer.error ?? ''),
  ],
});
