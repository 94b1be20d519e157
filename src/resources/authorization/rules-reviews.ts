import type { SelfSubjectRulesReview } from '#catalog/types/authorization.v1.ts';
import { badRequest } from '../../machinery/errors/status-error.ts';
import { joinMessages } from '../../machinery/validation/check.ts';
import { defineResource } from '../../registry/definition.ts';

export const selfSubjectRulesReviews = defineResource<SelfSubjectRulesReview>(
  'authorization.k8s.io/v1',
  'selfsubjectrulesreviews',
  {
    action: {
      prepare({ spec }) {
        if (!spec.namespace) throw badRequest('no namespace on request');
      },
      run({ apiVersion, kind, spec: { namespace = '' } }, { env, user }): SelfSubjectRulesReview {
        const { rules = [], problems = [], incomplete = false } = env.authorizer.rulesOf?.(user, namespace) ?? {};
        const status = {
          resourceRules: rules
            .filter(({ resources }) => resources)
            .map(({ verbs, apiGroups, resources, resourceNames }) => ({ verbs, apiGroups, resources, resourceNames })),
          nonResourceRules: rules
            .filter(({ nonResourceURLs }) => nonResourceURLs)
            .map(({ verbs, nonResourceURLs }) => ({ verbs, nonResourceURLs })),
          incomplete,
          evaluationError: problems.length > 0 ? joinMessages(problems) : undefined,
        };
        return { apiVersion, kind, metadata: {}, spec: {}, status };
      },
    },
  },
);
