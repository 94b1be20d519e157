// Webhooks and admission policies. Their rules name a group that nothing serves, and the rich ones
// also carry selectors that match nothing, so storing them affects no request.
import { condition, deadUrl, matchNothing } from './parts.ts';
import { certificate } from './pem.ts';

const apiVersion = 'admissionregistration.k8s.io/v1';
const rule = {
  apiGroups: ['absent.fields.test'],
  apiVersions: ['v1'],
  resources: ['things', 'things/status'],
  operations: ['CREATE', 'UPDATE'],
};
const selectors = { namespaceSelector: matchNothing, objectSelector: matchNothing, matchPolicy: 'Exact' };
const matchConditions = [{ name: 'not-system', expression: '!request.userInfo.username.startsWith("system:")' }];

const webhook = {
  name: 'plain.fields.test',
  clientConfig: { url: deadUrl('plain') },
  sideEffects: 'None',
  admissionReviewVersions: ['v1'],
};
const webhookSamples = (more) => ({
  minimal: { webhooks: [webhook] },
  rich: {
    webhooks: [
      {
        name: 'rich.fields.test',
        clientConfig: {
          service: { namespace: 'fields', name: 'absent', path: '/review', port: 8443 },
          caBundle: certificate,
        },
        rules: [{ ...rule, scope: 'Namespaced' }],
        ...selectors,
        matchConditions,
        failurePolicy: 'Ignore',
        sideEffects: 'NoneOnDryRun',
        timeoutSeconds: 2,
        admissionReviewVersions: ['v1', 'v1beta1'],
        ...more,
      },
      { ...webhook, rules: [rule] },
    ],
  },
});

const matchResources = {
  ...selectors,
  resourceRules: [{ ...rule, scope: 'Cluster' }],
  excludeResourceRules: [{ ...rule, resourceNames: ['exempt'] }],
};

const stable = [
  { apiVersion, kind: 'ValidatingWebhookConfiguration', samples: webhookSamples() },
  { apiVersion, kind: 'MutatingWebhookConfiguration', samples: webhookSamples({ reinvocationPolicy: 'IfNeeded' }) },
  {
    apiVersion,
    kind: 'ValidatingAdmissionPolicy',
    samples: {
      minimal: { spec: { matchConstraints: { resourceRules: [rule] }, validations: [{ expression: 'true' }] } },
      rich: {
        spec: {
          paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
          matchConstraints: matchResources,
          matchConditions,
          failurePolicy: 'Ignore',
          variables: [{ name: 'size', expression: 'object.spec.size' }],
          validations: [
            {
              expression: 'variables.size <= 5',
              message: 'too large',
              messageExpression: '"size is " + string(variables.size)',
              reason: 'Forbidden',
            },
          ],
          auditAnnotations: [{ key: 'size', valueExpression: 'string(object.spec.size)' }],
        },
        status: {
          observedGeneration: 1,
          typeChecking: {
            expressionWarnings: [{ fieldRef: 'spec.validations[0].expression', warning: 'no such field' }],
          },
          conditions: [condition('Checked', { observedGeneration: 1 })],
        },
      },
    },
  },
  {
    apiVersion,
    kind: 'ValidatingAdmissionPolicyBinding',
    samples: {
      minimal: { spec: { policyName: 'fields-absent', validationActions: ['Deny'] } },
      rich: {
        spec: {
          policyName: 'fields-absent',
          validationActions: ['Warn', 'Audit'],
          paramRef: { name: 'limits', namespace: 'fields', parameterNotFoundAction: 'Allow' },
          matchResources,
        },
      },
      selected: {
        spec: {
          policyName: 'fields-absent',
          validationActions: ['Audit'],
          paramRef: { selector: matchNothing, parameterNotFoundAction: 'Deny' },
        },
      },
    },
  },
];

const beta = 'admissionregistration.k8s.io/v1beta1';
const label = {
  patchType: 'ApplyConfiguration',
  applyConfiguration: { expression: 'Object{metadata: Object.metadata{labels: {"seen": "yes"}}}' },
};
const resize = {
  patchType: 'JSONPatch',
  jsonPatch: { expression: '[JSONPatch{op: "replace", path: "/spec/size", value: variables.size + 1}]' },
};

export default [
  ...stable,
  {
    apiVersion: beta,
    kind: 'MutatingAdmissionPolicy',
    samples: {
      minimal: {
        spec: { matchConstraints: { resourceRules: [rule] }, mutations: [label], reinvocationPolicy: 'Never' },
      },
      rich: {
        spec: {
          paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
          matchConstraints: matchResources,
          matchConditions,
          failurePolicy: 'Ignore',
          variables: [{ name: 'size', expression: 'object.spec.size' }],
          mutations: [label, resize],
          reinvocationPolicy: 'IfNeeded',
        },
      },
    },
  },
  {
    apiVersion: beta,
    kind: 'MutatingAdmissionPolicyBinding',
    samples: {
      minimal: { spec: { policyName: 'fields-absent' } },
      rich: {
        spec: {
          policyName: 'fields-absent',
          paramRef: { name: 'limits', namespace: 'fields', parameterNotFoundAction: 'Allow' },
          matchResources,
        },
      },
      selected: {
        spec: { policyName: 'fields-absent', paramRef: { selector: matchNothing, parameterNotFoundAction: 'Deny' } },
      },
    },
  },
];
