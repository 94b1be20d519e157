// Unless its owner asks to choose, a Job selects pods by its own uid, so that no two Jobs share a pod.
import type { Job } from '#catalog/types/batch.v1.ts';
import { showSelector } from '../../machinery/selectors/convert.ts';
import { selects } from '../../machinery/selectors/labels.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { labelValue } from '../../machinery/validation/formats.ts';
import { isUsable } from '../apps/workload.ts';

const UID_LABEL = 'batch.kubernetes.io/controller-uid';
const NAME_LABEL = 'batch.kubernetes.io/job-name';

function generatedLabels({ metadata: { name = '', uid = '' } }: Job, withDomain = true): Record<string, string> {
  return { 'controller-uid': uid, 'job-name': name, ...(withDomain && { [UID_LABEL]: uid, [NAME_LABEL]: name }) };
}

/** A value that the client gave for one of these labels stays, and validation refuses it. */
export function generateSelector(job: Job): void {
  const { metadata, spec } = job;
  const labels = spec.template.metadata.labels ?? {};
  for (const [key, value] of Object.entries(generatedLabels(job))) labels[key] ??= value;
  spec.template.metadata.labels = labels;
  spec.selector = { ...spec.selector, matchLabels: { [UID_LABEL]: metadata.uid ?? '', ...spec.selector?.matchLabels } };
  // A name that is no label value is reported for the template alone.
  if (labelValue(metadata.name ?? '').length === 0) metadata.labels ??= labels;
}

export function checkGeneratedSelector(job: Job, check: Check, old: Job | undefined): void {
  const { manualSelector, selector, template } = job.spec;
  if (manualSelector || !selector) return;
  const oldLabels = old?.spec.template.metadata.labels;
  const expected = generatedLabels(job, !old || [UID_LABEL, NAME_LABEL].every((key) => oldLabels?.[key] !== undefined));
  const { labels } = template.metadata;
  for (const [key, value] of Object.entries(expected)) {
    const at = check.at('spec.template.metadata.labels').item(key);
    if (labels?.[key] === undefined) at.required(`must be '${value}'`);
    else at.holds(labels[key] === value, labels, `must be '${value}'`);
  }
  if (isUsable(selector) && !selects(selector, expected))
    check.at('spec.selector').invalid(showSelector(selector), '`selector` not auto-generated');
}
