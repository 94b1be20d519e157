import { expect, test } from 'vitest';
import { accessTo } from '../contracts/authorizer.ts';
import { compileMatcher } from './matching.ts';

const everyone = [{ group: { name: '*' } }];
const anything = { verbs: ['*'], apiGroups: ['*'], resources: ['*'], namespaces: ['*'] };
const pods = { verb: 'get', resource: 'pods', namespace: 'a' };
const matches = (rule, access, name = 'ann') =>
  compileMatcher({ rules: [rule] })({ name, groups: ['staff'] }, accessTo(access));

test.each([
  [{ user: { name: 'ann' } }, 'ann', true],
  [{ user: { name: 'staff' } }, 'ann', false],
  [{ group: { name: 'staff' } }, 'ann', true],
  [{ serviceAccount: { namespace: 'a', name: '*' } }, 'system:serviceaccount:a:b', true],
  [{ serviceAccount: { namespace: 'a', name: '*' } }, 'system:serviceaccount:ab:b', false],
  [{ serviceAccount: { namespace: 'a', name: 'b' } }, 'system:serviceaccount:a:bc', false],
])('the subject %j and %s', (subject, name, expected) => {
  expect(matches({ subjects: [subject], resourceRules: [anything] }, pods, name)).toBe(expected);
});

test.each([
  [{}, { namespace: '' }, false],
  [{ clusterScope: true }, { namespace: '' }, true],
  [{ namespaces: ['b'] }, {}, false],
  [{ verbs: ['list'] }, {}, false],
  [{ apiGroups: ['apps'] }, {}, false],
  [{ resources: ['pods'] }, { subresource: 'status' }, false],
  [{ resources: ['pods/status'] }, { subresource: 'status' }, true],
  [{ clusterScope: true }, { isResource: false }, false],
])('the resource rule %j and %j', (rule, access, expected) => {
  const resourceRules = [{ ...anything, ...rule }];
  expect(matches({ subjects: everyone, resourceRules }, { ...pods, ...access })).toBe(expected);
});

test.each([
  ['/healthz', '/healthz', true],
  ['/healthz', '/healthz/etcd', true],
  ['/healthz', '/healthzz', false],
  ['/healthz/*', '/healthz/etcd', true],
  ['/healthz/*', '/healthz', false],
])('the URL %s and %s', (url, path, expected) => {
  const nonResourceRules = [{ verbs: ['get'], nonResourceURLs: [url] }];
  expect(matches({ subjects: everyone, nonResourceRules }, { isResource: false, verb: 'get', path })).toBe(expected);
});
