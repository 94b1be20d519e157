import type { Policy } from '../../authz/abac.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { Fields } from './fields.ts';

function policyIn(line: Fields): Policy {
  line.oneOf('apiVersion', ['abac.authorization.kubernetes.io/v1beta1']);
  line.oneOf('kind', ['Policy']);
  const spec = line.child('spec');
  const policy = {
    user: spec.text('user'),
    group: spec.text('group'),
    readonly: spec.boolean('readonly'),
    apiGroup: spec.text('apiGroup'),
    resource: spec.text('resource'),
    namespace: spec.text('namespace'),
    nonResourcePath: spec.text('nonResourcePath'),
  };
  spec.only(...Object.keys(policy));
  return policy;
}

/** One JSON object on each line, among comments and blank lines. */
export const parsePolicies = (text: string): Policy[] =>
  text.split('\n').flatMap((line, index) => {
    if (/^\s*(?:#|$)/.test(line)) return [];
    try {
      return policyIn(new Fields(JSON.parse(line)));
    } catch (error) {
      throw new Error(`line ${index + 1}: ${messageOf(error)}`);
    }
  });
