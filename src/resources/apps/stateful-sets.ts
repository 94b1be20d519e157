import type { StatefulSet, StatefulSetSpec, StatefulSetUpdateStrategy } from '#catalog/types/apps.v1.ts';
import type { PodTemplateSpec } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../contracts/environment.ts';
import { roundUpResources } from '../../kind-helpers/pod-resources.ts';
import { equalByValue } from '../../machinery/schema/equal-by-value.ts';
import { showSelector } from '../../machinery/selectors/convert.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel } from '../../machinery/validation/formats.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { checkAnnotations, checkLabels } from '../../machinery/validation/labels.ts';
import { nameLike } from '../../machinery/validation/metadata.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';
import type { Features } from '../../releases/features.ts';
import { checkPodTemplate, defaultPodTemplate } from '../core/pods/template.ts';
import { checkPodAnnotations } from '../core/pods/validation/annotations.ts';
import { checkClaimSpec, claimSpecWarnings, defaultClaimSpec } from '../core/volumes/claim-spec.ts';
import { amountOf, checkPartialShare } from './pod-share.ts';
import {
  checkCollisionCount,
  checkCounts,
  checkReplicaCounts,
  checkRunsForever,
  checkSelector,
  checkTemplateIsSelected,
  isUsable,
  prepareWorkload,
  scaleBy,
  templateWarnings,
} from './workload.ts';
import { containerColumns } from './workload-columns.ts';

const fixedPart = ({ selector, serviceName, podManagementPolicy, volumeClaimTemplates }: StatefulSetSpec): object => ({
  selector,
  serviceName,
  podManagementPolicy,
  volumeClaimTemplates,
});

export const statefulSets: ResourceDefinition = defineResource<StatefulSet>('apps/v1', 'statefulsets', {
  name: nameLike(dnsLabel),
  defaults({ spec }, features) {
    const { updateStrategy: strategy } = spec;
    spec.replicas ??= 1;
    spec.revisionHistoryLimit ??= 10;
    spec.podManagementPolicy ??= 'OrderedReady';
    if (!strategy.type) strategy.rollingUpdate ??= {};
    strategy.type ??= 'RollingUpdate';
    if (strategy.rollingUpdate) strategy.rollingUpdate.partition ??= 0;
    if (strategy.type === 'RollingUpdate' && strategy.rollingUpdate && features.has('MaxUnavailableStatefulSet'))
      strategy.rollingUpdate.maxUnavailable ??= 1;
    if (features.has('StatefulSetAutoDeletePVC')) {
      spec.persistentVolumeClaimRetentionPolicy ??= {};
      spec.persistentVolumeClaimRetentionPolicy.whenDeleted ??= 'Retain';
      spec.persistentVolumeClaimRetentionPolicy.whenScaled ??= 'Retain';
    }
    defaultPodTemplate(spec.template, features);
    for (const claim of spec.volumeClaimTemplates ?? []) {
      claim.apiVersion = 'v1';
      claim.kind = 'PersistentVolumeClaim';
      claim.status.phase ??= 'Pending';
      defaultClaimSpec(claim.spec);
      roundUpResources(claim.status.capacity);
      roundUpResources(claim.status.allocatedResources);
    }
  },
  prepare(set, old, write) {
    prepareWorkload(set, old, write);
    dropGatedFields(set.spec, old?.spec, write.env.features);
  },
  generation: ({ spec }) => spec,
  validate({ spec }, check, old, { env }) {
    const at = check.at('spec');
    checkPolicies(spec, at, env.catalog);
    checkCounts(spec, at, ['replicas', 'minReadySeconds']);
    at.at('ordinals.start').nonNegative(spec.ordinals?.start);
    checkPods(spec, at, old?.spec, env);
    if (!old) {
      if (spec.serviceName && env.features.has('StatefulSetServiceNameChecked'))
        at.at('serviceName').matches(spec.serviceName, dnsLabel);
      if (!env.features.has('StatefulSetTemplateValidation')) return;
      at.at('volumeClaimTemplates').each(spec.volumeClaimTemplates, (claim, item) =>
        checkClaimSpec(claim.spec, item.at('spec'), env.features),
      );
    } else checkChange(spec, old.spec, at, env);
  },
  warnings(set, old, write) {
    const { volumeClaimTemplates = [], revisionHistoryLimit = 0 } = set.spec;
    const keepsAll =
      'spec.revisionHistoryLimit: a negative value retains all historical revisions; a value >= 0 is recommended';
    return [
      ...templateWarnings(set, old, write),
      ...volumeClaimTemplates.flatMap(({ spec }, index) =>
        claimSpecWarnings(`spec.volumeClaimTemplates[${index}]${old ? '.Spec' : ''}`, spec),
      ),
      ...(revisionHistoryLimit < 0 ? [keepsAll] : []),
    ];
  },
  subresources: {
    status: {
      validate({ status }, check, old) {
        checkReplicaCounts(status, check.at('status'), ['currentReplicas', 'updatedReplicas'], 'status.readyReplicas');
        checkCollisionCount(status, old.status, check.at('status'));
      },
    },
    scale: scaleBy<StatefulSet>(({ spec }) => spec.selector),
  },
  columns: [
    nameColumn,
    textColumn('Ready', ({ spec, status }) => `${status.readyReplicas ?? 0}/${spec.replicas}`),
    ageColumn,
    ...containerColumns<StatefulSet>(({ spec }) => spec.template),
  ],
});

function dropGatedFields(spec: StatefulSetSpec, old: StatefulSetSpec | undefined, features: Features): void {
  const { rollingUpdate } = spec.updateStrategy;
  const isInUse = old?.updateStrategy.rollingUpdate?.maxUnavailable !== undefined;
  if (rollingUpdate && !isInUse && !features.has('MaxUnavailableStatefulSet')) rollingUpdate.maxUnavailable = undefined;
  if (!features.has('StatefulSetAutoDeletePVC') && !old?.persistentVolumeClaimRetentionPolicy)
    spec.persistentVolumeClaimRetentionPolicy = undefined;
  if (!features.has('StatefulSetStartOrdinal') && !old?.ordinals) spec.ordinals = undefined;
}

function checkChange(spec: StatefulSetSpec, old: StatefulSetSpec, check: Check, env: Environment): void {
  const isLimitMutable = env.features.has('MutableRevisionHistoryLimit');
  const isKept =
    equalByValue(env.catalog.type('apps.v1.StatefulSetSpec'), fixedPart(spec), fixedPart(old)) &&
    (isLimitMutable || spec.revisionHistoryLimit === old.revisionHistoryLimit);
  if (isKept) return;
  const limit = isLimitMutable ? " 'revisionHistoryLimit'," : '';
  check.forbidden(
    `updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy',${limit} 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden`,
  );
}

function checkPolicies(spec: StatefulSetSpec, check: Check, catalog: Catalog): void {
  const { podManagementPolicy: management, persistentVolumeClaimRetentionPolicy: retention } = spec;
  if (management !== 'OrderedReady' && management !== 'Parallel')
    check.at('podManagementPolicy').invalid(management, "must be 'OrderedReady' or 'Parallel'");
  checkStrategy(spec.updateStrategy, check.at('updateStrategy'), catalog);
  if (!retention) return;
  for (const field of ['whenDeleted', 'whenScaled'] as const)
    check.at('persistentVolumeClaimRetentionPolicy').at(field).oneOf(retention[field], ['Retain', 'Delete']);
}

function checkStrategy(strategy: StatefulSetUpdateStrategy, check: Check, catalog: Catalog): void {
  const { type, rollingUpdate } = strategy;
  if (type === 'RollingUpdate') {
    check.at('rollingUpdate.partition').nonNegative(rollingUpdate?.partition);
    const [share, atShare] = [rollingUpdate?.maxUnavailable, check.at('rollingUpdate.maxUnavailable')];
    checkPartialShare(share, atShare);
    if (share !== undefined && amountOf(share) === 0) atShare.invalid(share, 'cannot be 0');
  } else if (type !== 'OnDelete') {
    const shown = internalForm(catalog.type('apps.v1.StatefulSetUpdateStrategy'), strategy);
    check.invalid(shown, "must be 'RollingUpdate' or 'OnDelete'");
  } else if (rollingUpdate) {
    const shown = internalForm(catalog.type('apps.v1.RollingUpdateStatefulSetStrategy'), rollingUpdate);
    check.at('rollingUpdate').invalid(shown, "only allowed for updateStrategy 'RollingUpdate'");
  }
}

/** The template as the controller fills it in: it names the host, and adds a volume for each claim. */
function completeTemplate({ template, volumeClaimTemplates = [] }: StatefulSetSpec): PodTemplateSpec {
  const claims = new Set(volumeClaimTemplates.map(({ metadata }) => metadata.name ?? ''));
  const volumes = [
    ...[...claims].map((name) => ({ name, persistentVolumeClaim: { claimName: name } })),
    ...(template.spec.volumes ?? []).filter(({ name }) => !claims.has(name)),
  ];
  return { ...template, spec: { ...template.spec, volumes, hostname: undefined, subdomain: undefined } };
}

function checkPods(spec: StatefulSetSpec, check: Check, old: StatefulSetSpec | undefined, env: Environment): void {
  checkSelector(spec.selector, check.at('selector'), old?.selector, 'statefulset');
  checkRunsForever(spec.template, check.at('template'), 'StatefulSet');
  if (spec.selector && !isUsable(spec.selector)) {
    check.at('selector').invalid(showSelector(spec.selector), '');
    return;
  }
  checkTemplateIsSelected(spec, check);
  checkLabels(spec.template.metadata.labels, check.at('template.labels'));
  checkAnnotations(spec.template.metadata.annotations, check.at('template.annotations'));
  checkPodAnnotations(spec.template, check.at('template.annotations'), old?.template, env);
  if (!env.features.has('StatefulSetTemplateValidation')) return;

  const faults = check.at('template').apart();
  checkPodTemplate(completeTemplate(spec), faults, old?.template, env);
  // Templates once went unchecked, and a set that has a bad one must stay writable.
  if (faults.failed && !(old && hasBadTemplate(old, check, env))) check.causes.push(...faults.causes);
}

function hasBadTemplate(spec: StatefulSetSpec, check: Check, env: Environment): boolean {
  const faults = check.apart();
  checkPodTemplate(completeTemplate(spec), faults, spec.template, env);
  return faults.failed;
}
