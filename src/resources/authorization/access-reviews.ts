import type { SubjectAccessReview } from '#catalog/types/authorization.v1.ts';
import type { User } from '../../contracts/user.ts';
import { Check } from '../../machinery/validation/check.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { type Call, defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { accessIn, checkSelectors } from './attributes.ts';

const GROUP = 'authorization.k8s.io';

/** Whom a review is about: the caller, anyone, or anyone within the URL's namespace. */
type ReviewScope = 'self' | 'cluster' | 'namespace';

function validate({ metadata, spec }: SubjectAccessReview, scope: ReviewScope, { env: { catalog } }: Call): void {
  const { resourceAttributes: resource, nonResourceAttributes: path } = spec;
  const check = Check.root();
  const refusePath = (why: string): void =>
    check
      .at('spec.nonResourceAttributes')
      .invalid(internalForm(catalog.type('authorization.v1.NonResourceAttributes'), path), why);

  if (resource && path) refusePath('cannot be specified in combination with resourceAttributes');
  if (!resource && !path)
    check
      .at('spec.resourceAttributes')
      .invalid(null, 'exactly one of nonResourceAttributes or resourceAttributes must be specified');
  if (scope !== 'self' && !spec.user && !spec.groups)
    check.at('spec.user').invalid('', 'at least one of user or group must be specified');
  if (resource) checkSelectors(resource, check.at('spec.resourceAttributes'));

  const { managedFields, namespace, ...stated } = metadata;
  if (Object.values(stated).some((value) => value != null)) {
    const shown = internalForm(catalog.type('meta.v1.ObjectMeta'), scope === 'namespace' ? metadata : stated);
    check.at('metadata').invalid(shown, scope === 'namespace' ? 'must be empty except for namespace' : 'must be empty');
  }
  if (scope === 'namespace') {
    if (resource && resource.namespace !== namespace)
      check.at('spec.resourceAttributes.namespace').invalid(resource.namespace ?? '', 'must match metadata.namespace');
    if (path) refusePath('disallowed on this kind of request');
  }
  check.throwIfFailed(GROUP, '', '');
}

const subjectOf = ({ spec: { user = '', uid, groups = [], extra } }: SubjectAccessReview): User => ({
  name: user,
  uid,
  groups,
  extra,
});

const defineReview = (resource: string, scope: ReviewScope): ResourceDefinition =>
  defineResource<SubjectAccessReview>(`${GROUP}/v1`, resource, {
    action: {
      prepare(review, call) {
        const { resourceAttributes: asked } = review.spec;
        if (asked && !call.env.features.has('AuthorizeWithSelectors'))
          asked.fieldSelector = asked.labelSelector = undefined;
        validate(review, scope, call);
      },
      async run(review, call): Promise<SubjectAccessReview> {
        const { authorizer } = call.env;
        const { access, problems } = accessIn(review.spec);
        const { verdict, reason, error } = await authorizer.authorize(
          scope === 'self' ? call.user : subjectOf(review),
          access,
          call.context,
        );
        const status = {
          allowed: verdict === 'allow',
          denied: verdict === 'deny' || undefined,
          reason: reason || undefined,
          evaluationError: [error, ...problems].filter(Boolean).join('; ') || undefined,
        };
        return { ...review, status };
      },
    },
  });

export const subjectAccessReviews = defineReview('subjectaccessreviews', 'cluster');
export const selfSubjectAccessReviews = defineReview('selfsubjectaccessreviews', 'self');
export const localSubjectAccessReviews = defineReview('localsubjectaccessreviews', 'namespace');
