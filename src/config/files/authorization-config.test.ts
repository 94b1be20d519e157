import { expect, test } from 'vitest';
import { parseAuthorizationConfig } from './authorization-config.ts';

test('an authorizer that is no webhook is named after its type', () => {
  const rbac = {};
  const parse = (name) => {
    const header = { apiVersion: 'apiserver.config.k8s.io/v1', kind: 'AuthorizationConfiguration' };
    const text = JSON.stringify({ ...header, authorizers: [{ type: 'RBAC', name }] });
    return parseAuthorizationConfig(text, { builtIn: new Map([['RBAC', rbac]]) });
  };
  expect(parse('rbac')[0]).toBe(rbac);
  expect(() => parse('roles')).toThrow('authorizers[0].name: must be rbac');
});
