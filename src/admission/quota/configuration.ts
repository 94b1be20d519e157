import type { ScopedResourceSelectorRequirement } from '#catalog/types/core.v1.ts';
import type { Json } from '../../machinery/json/value.ts';
import { readSettings } from '../settings.ts';

/** What may be used only in a namespace that has a quota for it. */
export interface LimitedResource {
  readonly apiGroup?: string;
  readonly resource: string;
  /** Parts of the names that quotas count by. */
  readonly matchContains?: readonly string[];
  readonly matchScopes?: readonly ScopedResourceSelectorRequirement[];
}

const SCOPES = [
  'BestEffort',
  'CrossNamespacePodAffinity',
  'NotBestEffort',
  'NotTerminating',
  'PriorityClass',
  'Terminating',
  'VolumeAttributesClass',
];

export const readLimitedResources = (settings: Json): readonly LimitedResource[] =>
  readSettings<{ limitedResources?: LimitedResource[] }>(settings, {
    kinds: {
      'apiserver.config.k8s.io/v1': 'ResourceQuotaConfiguration',
      'resourcequota.admission.k8s.io/v1beta1': 'Configuration',
      'resourcequota.admission.k8s.io/v1alpha1': 'Configuration',
    },
    fields: {
      limitedResources: [
        {
          apiGroup: 'text',
          resource: 'text',
          matchContains: ['text'],
          matchScopes: [{ scopeName: 'text', operator: 'text', values: ['text'] }],
        },
      ],
    },
    validate({ limitedResources }, check) {
      check.at('limitedResources').each(limitedResources, ({ resource, matchScopes }, at) => {
        at.at('resource').present(resource);
        at.at('matchScopes').each(matchScopes, ({ scopeName, operator }, scope) => {
          scope.at('scopeName').oneOf(scopeName, SCOPES);
          if (operator || scopeName?.endsWith('Class'))
            scope.at('operator').oneOf(operator, ['DoesNotExist', 'Exists', 'In', 'NotIn']);
        });
      });
    },
  }).limitedResources ?? [];
