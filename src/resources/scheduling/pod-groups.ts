import type { PodGroup } from '#catalog/types/scheduling.v1beta1.ts';
import { checkConditions } from '../../machinery/validation/conditions.ts';
import { dnsLabel, dnsSubdomain } from '../../machinery/validation/formats.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition, type Rules } from '../../registry/definition.ts';
import { checkUnchanged } from '../declared-rules.ts';
import { keepMetadata } from '../keep-metadata.ts';
import {
  checkGroupSpec,
  checkNamedList,
  checkRequired,
  dropGatedGroupFields,
  GROUPS_API,
  MAX_CLAIMS,
} from './group-spec.ts';

const groupStatus: Rules<PodGroup, PodGroup> = {
  ignored: [['metadata'], ['spec']],
  prepare(group, old, { env }) {
    keepMetadata(group, old);
    if (!env.features.has('DRAWorkloadResourceClaims') && !old.spec.resourceClaims)
      group.status.resourceClaimStatuses = undefined;
  },
  validate({ spec, status }, root, _old, { env }) {
    checkConditions(status.conditions, root.at('status.conditions'), env.features);
    const check = root.at('status.resourceClaimStatuses');
    check.each(status.resourceClaimStatuses, ({ name }, at) => {
      const isKnown = spec.resourceClaims?.some((claim) => claim.name === name) ?? false;
      at.at('name').holds(isKnown, name, 'must match the name of an entry in `spec.resourceClaims`');
    });
    const list = { max: MAX_CLAIMS, type: 'PodGroupResourceClaimStatus' };
    checkNamedList(status.resourceClaimStatuses, check, list, env.catalog, ({ resourceClaimName }, at) => {
      if (resourceClaimName !== undefined) at.at('resourceClaimName').matches(resourceClaimName, dnsSubdomain);
    });
  },
};

export const podGroups: ResourceDefinition = defineResource<PodGroup>(GROUPS_API, 'podgroups', {
  requiresVersion: true,
  defaults({ spec }) {
    spec.disruptionMode ??= { single: {} };
  },
  prepare({ spec }, old, { env }) {
    dropGatedGroupFields(spec, old?.spec, env.features);
    // Its gate is alpha in every release, and cannot be opened here.
    if (old?.spec.parentCompositePodGroupName === undefined) spec.parentCompositePodGroupName = undefined;
  },
  validate({ spec }, root, old, { env }) {
    const check = root.at('spec');
    if (old) checkUnchanged(spec, old.spec, ['parentCompositePodGroupName', 'workloadRef'], check);
    else if (spec.workloadRef) {
      checkRequired(spec.workloadRef.workloadName, check.at('workloadRef.workloadName'), dnsSubdomain);
      checkRequired(spec.workloadRef.templateName, check.at('workloadRef.templateName'), dnsLabel);
    }
    checkGroupSpec(spec, check, old?.spec, env.catalog);
  },
  subresources: { status: groupStatus },
  columns: [
    nameColumn,
    textColumn('Policy', ({ spec }) => (spec.schedulingPolicy.gang ? 'Gang' : 'Basic')),
    textColumn('Workload', ({ spec }) => spec.workloadRef?.workloadName ?? '<none>'),
    textColumn('Status', summarize),
    ageColumn,
  ],
});

function summarize({ status: { conditions = [] } }: PodGroup): string {
  const [disrupted, scheduled] = ['DisruptionTarget', 'PodGroupInitiallyScheduled'].map((wanted) =>
    conditions.find(({ type }) => type === wanted),
  );
  if (disrupted) return disrupted.reason;
  if (!scheduled) return 'Pending';
  return scheduled.status === 'True' ? 'Scheduled' : 'Unschedulable';
}
