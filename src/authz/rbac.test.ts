import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../test/support/property.ts';
import { accessTo } from '../contracts/authorizer.ts';
import { Rbac } from './rbac.ts';

/** Views over plain maps. `write` without an object deletes. */
function memoryViews() {
  const objects = {
    roles: new Map(),
    clusterroles: new Map(),
    rolebindings: new Map(),
    clusterrolebindings: new Map(),
  };
  const listeners = [];
  return {
    all: (resource) => [...objects[resource].values()],
    of: (_apiVersion, resource) => ({
      get: (name, namespace = '') => objects[resource].get(`${namespace}/${name}`),
      follow: (listener) => listeners.push({ resource, listener }),
    }),
    write(resource, namespace, name, content) {
      const key = `${namespace ?? ''}/${name}`;
      const previous = objects[resource].get(key);
      const current = content && { metadata: { name, namespace }, ...content };
      if (current) objects[resource].set(key, current);
      else objects[resource].delete(key);
      for (const each of listeners) if (each.resource === resource) each.listener(current, previous);
    },
  };
}

/** RBAC as its documentation has it: look at every binding. */
function plainlyAllows(views, user, access) {
  const listed = (list, ...items) => ['*', ...items].some((item) => list?.includes(item));
  const allows = (rule) =>
    listed(rule.verbs, access.verb) &&
    (access.isResource
      ? listed(rule.apiGroups, access.group) &&
        (access.subresource
          ? listed(rule.resources, `${access.resource}/${access.subresource}`, `*/${access.subresource}`)
          : listed(rule.resources, access.resource)) &&
        (rule.resourceNames?.includes(access.name) ?? true)
      : rule.nonResourceURLs?.some((url) =>
          url.endsWith('*') ? access.path.startsWith(url.slice(0, -1)) : url === access.path,
        ));
  return [...views.all('clusterrolebindings'), ...views.all('rolebindings')].some(({ metadata, subjects, roleRef }) => {
    const isCaller = ({ kind, name, namespace = metadata.namespace }) =>
      kind === 'Group'
        ? user.groups.includes(name)
        : user.name === (kind === 'User' ? name : `system:serviceaccount:${namespace}:${name}`);
    const roles =
      roleRef.kind === 'Role'
        ? views.all('roles').filter((role) => role.metadata.namespace === metadata.namespace)
        : views.all('clusterroles');
    return (
      (!metadata.namespace || metadata.namespace === access.namespace) &&
      subjects.some(isCaller) &&
      roles.some((role) => role.metadata.name === roleRef.name && role.rules.some(allows))
    );
  });
}

const one = fc.constantFrom;
const some = (...items) => fc.subarray(items, { minLength: 1 });
const [name, namespace] = [one('a', 'b'), one('x', 'y')];
const rule = fc.oneof(
  fc.record({
    verbs: some('get', 'list', '*'),
    apiGroups: some('', 'apps', '*'),
    resources: some('pods', 'pods/log', '*/log', '*'),
    resourceNames: one(undefined, ['a']),
  }),
  fc.record({ verbs: some('get', '*'), nonResourceURLs: some('/a', '/a/*', '*') }),
);
const subject = fc.oneof(
  fc.record({ kind: one('User', 'Group'), name }),
  fc.record({ kind: one('ServiceAccount'), name, namespace: one('x', undefined) }),
);
const role = fc.record({ rules: fc.array(rule, { minLength: 1, maxLength: 2 }) });
const binding = (...kinds) =>
  fc.record({ roleRef: fc.record({ kind: one(...kinds), name }), subjects: fc.array(subject, { maxLength: 4 }) });
const writing = (resource, place, content) =>
  fc.tuple(one(resource), place, name, fc.option(content, { nil: undefined }));
const write = fc.oneof(
  writing('roles', namespace, role),
  writing('clusterroles', one(undefined), role),
  writing('rolebindings', namespace, binding('Role', 'ClusterRole')),
  writing('clusterrolebindings', one(undefined), binding('ClusterRole')),
);
const question = fc.tuple(
  fc.record({
    name: one('a', 'b', 'system:serviceaccount:x:a', 'system:serviceaccount:y:a'),
    groups: fc.subarray(['a', 'b']),
  }),
  fc.oneof(
    fc.record({
      verb: one('get', 'list'),
      group: one('', 'apps'),
      resource: one('pods', 'nodes'),
      subresource: one('', 'log'),
      namespace: one('', 'x', 'y'),
      name: one('', 'a'),
    }),
    fc.record({ verb: one('get', 'post'), isResource: one(false), path: one('/a', '/a/b', '/b') }),
  ),
);

test('the index answers as a search of every binding does, after any history of writes', () => {
  const verdicts = new Set();
  fc.assert(
    fc.property(
      fc.array(write, { minLength: 10, maxLength: 30 }),
      fc.array(question, { minLength: 8, maxLength: 8 }),
      (writes, questions) => {
        const views = memoryViews();
        const rbac = new Rbac(views);
        for (const each of writes) {
          views.write(...each);
          const answers = questions.map(([user, access]) => rbac.authorize(user, accessTo(access)).verdict === 'allow');
          expect(answers).toEqual(questions.map(([user, access]) => plainlyAllows(views, user, accessTo(access))));
          for (const answer of answers) verdicts.add(answer);
        }
      },
    ),
    seeded(200),
  );
  expect(verdicts.size).toBe(2);
});
