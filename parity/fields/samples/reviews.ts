// Kinds that can be created but are never stored.

const resourceAttributes = {
  namespace: 'fields',
  verb: 'list',
  group: 'apps',
  version: 'v1',
  resource: 'deployments',
  subresource: 'scale',
  name: 'web',
  fieldSelector: { requirements: [{ key: 'metadata.name', operator: 'In', values: ['web'] }] },
  labelSelector: { rawSelector: 'app=web' },
};
const nonResourceAttributes = { path: '/fields', verb: 'get' };
const subject = { user: 'fields-nobody', groups: ['fields:nobody'], uid: 'user-1', extra: { scope: ['read'] } };

const review = (apiVersion, kind, specs) => ({
  apiVersion,
  kind,
  weight: 0.5,
  samples: Object.fromEntries(
    Object.entries(specs).map(([name, spec]) => [
      name,
      { dryRunOnly: true, bare: true, metadata: { name: undefined }, spec },
    ]),
  ),
});

export default [
  review('authentication.k8s.io/v1', 'TokenReview', {
    minimal: { token: 'placeholder' },
    rich: { token: 'placeholder', audiences: ['vault'] },
  }),
  review('authentication.k8s.io/v1', 'SelfSubjectReview', { minimal: undefined }),
  review('authorization.k8s.io/v1', 'SubjectAccessReview', {
    minimal: { user: 'fields-nobody', nonResourceAttributes },
    rich: { ...subject, resourceAttributes },
  }),
  review('authorization.k8s.io/v1', 'LocalSubjectAccessReview', {
    minimal: { user: 'fields-nobody', resourceAttributes: { namespace: 'fields' } },
    rich: { ...subject, resourceAttributes },
  }),
  review('authorization.k8s.io/v1', 'SelfSubjectAccessReview', {
    minimal: { nonResourceAttributes },
    rich: { resourceAttributes },
  }),
  review('authorization.k8s.io/v1', 'SelfSubjectRulesReview', { minimal: { namespace: 'fields' } }),
  {
    apiVersion: 'v1',
    kind: 'Binding',
    weight: 0.5,
    samples: {
      minimal: { dryRunOnly: true, metadata: { name: 'fixture' }, target: { name: 'node-1' } },
      rich: {
        dryRunOnly: true,
        metadata: { name: 'fixture' },
        target: { apiVersion: 'v1', kind: 'Node', name: 'node-1' },
      },
    },
  },
];
