import type { Policy } from '../../authz/abac.ts';
import { AUTHENTICATED } from '../../contracts/user.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import type { Warn } from '../read-source.ts';
import { Fields } from './fields.ts';

const GROUP = 'abac.authorization.kubernetes.io';
const UNVERSIONED_FIELDS = ['apiVersion', 'kind', 'user', 'group', 'readonly', 'resource', 'namespace'];

function versionedIn(line: Fields): Policy {
  if (!line.header('kind')) line.fail('kind', 'is required');
  const spec = line.only('apiVersion', 'kind', 'spec').child('spec');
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

/** In the oldest form, what is left out matches everything. */
function unversionedIn(line: Fields): Policy {
  const [user, group] = [line.text('user'), line.text('group')];
  const [resource, namespace] = [line.text('resource'), line.text('namespace')];
  // kube-apiserver takes a line whose apiVersion is misspelt for this form, and so lets everyone do everything.
  const [unknown] = line.namesBut(UNVERSIONED_FIELDS);
  if (unknown !== undefined && !user && !group) line.fail(unknown, 'unknown field in a line without apiVersion');
  line.only(...UNVERSIONED_FIELDS);
  return {
    user,
    group: group || (user ? '' : AUTHENTICATED),
    readonly: line.boolean('readonly'),
    apiGroup: '*',
    resource: resource || '*',
    namespace: namespace || '*',
    nonResourcePath: resource || namespace ? '' : '*',
  };
}

function policyIn(line: Fields, warn: Warn): Policy {
  const apiVersion = line.header('apiVersion') || `${GROUP}/v0`;
  if (apiVersion !== `${GROUP}/v0` && apiVersion !== `${GROUP}/v1beta1`)
    line.fail('apiVersion', `must be ${GROUP}/v1beta1`);
  if ((line.header('kind') || 'Policy') !== 'Policy') line.fail('kind', 'must be Policy');
  const policy = apiVersion === `${GROUP}/v0` ? unversionedIn(line) : versionedIn(line);
  const subjects = [policy.user, policy.group];
  if (!subjects.includes('*')) return policy;
  if (subjects.some((name) => name && name !== '*'))
    warn('with a user or group of *, it is about every authenticated user');
  return { ...policy, user: '', group: AUTHENTICATED };
}

/** One object on each line, among comments and blank lines. */
export const parsePolicies = (text: string, warn: Warn): Policy[] =>
  text.split('\n').flatMap((line, index) => {
    if (/^\s*(?:#|$)/.test(line)) return [];
    const warnOfLine: Warn = (problem) => warn(`line ${index + 1}: ${problem}`);
    try {
      return policyIn(Fields.ofYaml(line, warnOfLine), warnOfLine);
    } catch (error) {
      throw new Error(`line ${index + 1}: ${messageOf(error)}`);
    }
  });
