import type { DaemonSet, DaemonSetUpdateStrategy } from '#catalog/types/apps.v1.ts';
import { parseInteger } from '../../machinery/integer.ts';
import { DecodeError } from '../../machinery/json/exact-parser.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { ageColumn, countColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { isSame } from '../core/pods/compare.ts';
import { checkPodTemplate, defaultPodTemplate } from '../core/pods/template.ts';
import { amountOf, checkPartialShare } from './pod-share.ts';
import {
  checkCollisionCount,
  checkCounts,
  checkRunsForever,
  checkSelector,
  checkSelectorIsKept,
  checkSharedDisks,
  checkTemplateIsSelected,
  isUsable,
  prepareWorkload,
  templateWarnings,
} from './workload.ts';
import { containerColumns, selectorColumn, selectorText } from './workload-columns.ts';

/** A field of older versions, which counts the changes to the template. The controller still labels pods with it. */
const TEMPLATE_GENERATION = 'deprecated.daemonset.template.generation';

function templateGeneration({ metadata }: DaemonSet): bigint {
  const generation = parseInteger(metadata.annotations?.[TEMPLATE_GENERATION] ?? '0', 'ParseInt');
  if (typeof generation === 'string') throw new DecodeError(generation);
  return BigInt(generation);
}

function setTemplateGeneration({ metadata }: DaemonSet, generation: bigint): void {
  metadata.annotations = { ...metadata.annotations, [TEMPLATE_GENERATION]: String(generation) };
}

export const daemonSets: ResourceDefinition = defineResource<DaemonSet>('apps/v1', 'daemonsets', {
  defaults(set, features) {
    const { spec } = set;
    setTemplateGeneration(set, templateGeneration(set));
    spec.revisionHistoryLimit ??= 10;
    spec.updateStrategy.type ??= 'RollingUpdate';
    const isRolling = spec.updateStrategy.type === 'RollingUpdate';
    if (isRolling) spec.updateStrategy.rollingUpdate ??= {};
    if (spec.updateStrategy.rollingUpdate) {
      spec.updateStrategy.rollingUpdate.maxUnavailable ??= isRolling ? 1 : 0;
      spec.updateStrategy.rollingUpdate.maxSurge ??= 0;
    }
    defaultPodTemplate(spec.template, features);
  },
  prepare(set, old, write) {
    prepareWorkload(set, old, write);
    const isKept = old && isSame(write.env, 'PodTemplateSpec', set.spec.template, old.spec.template);
    if (old) setTemplateGeneration(set, templateGeneration(old) + (isKept ? 0n : 1n));
    else if (templateGeneration(set) < 1n) setTemplateGeneration(set, 1n);
  },
  generation: ({ spec }) => spec,
  rowOmits: TEMPLATE_GENERATION,
  validate({ spec }, check, old, { env }) {
    const at = check.at('spec');
    if (spec.selector) checkSelector(spec.selector, at.at('selector'), old?.spec.selector, 'daemonset');
    if (old) checkSelectorIsKept(spec.selector, old.spec.selector, check);
    if (isUsable(spec.selector)) checkTemplateIsSelected(spec, at);
    checkPodTemplate(spec.template, at.at('template'), old?.spec.template, env);
    checkSharedDisks(spec.template, at.at('template'), old?.spec.template, env);
    checkRunsForever(spec.template, at.at('template'), 'DaemonSet');
    checkCounts(spec, at, ['minReadySeconds', 'revisionHistoryLimit']);
    checkStrategy(spec.updateStrategy, at.at('updateStrategy'), env.catalog);
  },
  warnings: templateWarnings,
  subresources: {
    status: {
      prepare: (set, old) => setTemplateGeneration(set, templateGeneration(old)),
      validate({ status }, check, old) {
        checkCounts(status, check.at('status'), [
          'currentNumberScheduled',
          'numberMisscheduled',
          'desiredNumberScheduled',
          'numberReady',
          'observedGeneration',
          'updatedNumberScheduled',
          'numberAvailable',
          'numberUnavailable',
        ]);
        checkCollisionCount(status, old.status, check.at('status'));
      },
    },
  },
  columns: [
    nameColumn,
    countColumn('Desired', ({ status }) => status.desiredNumberScheduled),
    countColumn('Current', ({ status }) => status.currentNumberScheduled),
    countColumn('Ready', ({ status }) => status.numberReady),
    countColumn('Up-to-date', ({ status }) => status.updatedNumberScheduled),
    countColumn('Available', ({ status }) => status.numberAvailable),
    textColumn('Node Selector', ({ spec }) => selectorText({ matchLabels: spec.template.spec.nodeSelector })),
    ageColumn,
    ...containerColumns<DaemonSet>(({ spec }) => spec.template),
    selectorColumn(({ spec }) => spec.selector),
  ],
});

function checkStrategy(strategy: DaemonSetUpdateStrategy, check: Check, catalog: Catalog): void {
  if (strategy.type === 'OnDelete') return;
  if (strategy.type !== 'RollingUpdate') {
    const shown = internalForm(catalog.type('apps.v1.DaemonSetUpdateStrategy'), strategy);
    check.unsupported(shown, ['RollingUpdate', 'OnDelete']);
    return;
  }
  const { maxUnavailable, maxSurge } = strategy.rollingUpdate ?? {};
  const [atUnavailable, atSurge] = [check.at('rollingUpdate.maxUnavailable'), check.at('rollingUpdate.maxSurge')];
  checkPartialShare(maxUnavailable, atUnavailable);
  checkPartialShare(maxSurge, atSurge);
  if (amountOf(maxSurge) === 0) atUnavailable.present(amountOf(maxUnavailable), 'cannot be 0 when maxSurge is 0');
  else atSurge.holds(amountOf(maxUnavailable) === 0, maxSurge, 'may not be set when maxUnavailable is non-zero');
}
