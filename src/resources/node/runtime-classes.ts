import type { RuntimeClass } from '#catalog/types/node.v1.ts';
import { nodeLabelAdvice } from '../../kind-helpers/node-labels.ts';
import { dnsLabel } from '../../machinery/validation/formats.ts';
import { checkLabels } from '../../machinery/validation/labels.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { shown } from '../core/pods/validation/formats.ts';
import { checkResources } from '../core/pods/validation/resources.ts';
import { checkTolerations, tolerationIdentity } from '../core/pods/validation/tolerations.ts';

export const runtimeClasses: ResourceDefinition = defineResource<RuntimeClass>('node.k8s.io/v1', 'runtimeclasses', {
  anyFinalizer: true,
  createOnUpdate: true,
  requiresVersion: true,
  recheckMetadata: 'both',
  validate({ handler, overhead, scheduling }, check, old, { env }) {
    check.at('handler').matches(handler, dnsLabel);
    checkResources({ limits: overhead?.podFixed }, check.at('overhead'), { allow: {}, claimNames: new Set() });
    checkLabels(scheduling?.nodeSelector, check.at('scheduling.nodeSelector'));
    const [atTolerations, seen] = [check.at('scheduling.tolerations'), new Set<string>()];
    checkTolerations(
      scheduling?.tolerations,
      env.features.has('RuntimeClassTolerationsPath') ? atTolerations : atTolerations.at('tolerations'),
      env.features.has('NumericTolerationsKnown') ? false : undefined,
    );
    atTolerations.each(scheduling?.tolerations, (toleration, at) => {
      if (seen.has(tolerationIdentity(toleration))) at.duplicate(shown(env, 'Toleration', toleration));
      seen.add(tolerationIdentity(toleration));
    });
    if (old) check.at('handler').immutable(handler, old.handler);
  },
  warnings: ({ scheduling }) =>
    Object.keys(scheduling?.nodeSelector ?? {})
      .filter((key) => nodeLabelAdvice(key))
      .map((key) => `scheduling.nodeSelector: ${nodeLabelAdvice(key)}`),
  columns: [nameColumn, textColumn('Handler', ({ handler }) => handler), ageColumn],
});
