// When a Job counts a pod's failure, and when it has succeeded. Each `check` stands at a policy's rules.
import type { JobSpec, PodFailurePolicyOnExitCodesRequirement, SuccessPolicy } from '#catalog/types/batch.v1.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { qualifiedName } from '../../machinery/validation/formats.ts';
import { countIndexes } from './indexes.ts';

const MAX_RULES = 20;

/** For a fault of a whole list or rule, whose value the message leaves out. */
export const reportInvalid = (check: Check, detail: string): void =>
  check.report('FieldValueInvalid', 'Invalid value', detail);

function checkChoice(value: string, check: Check, choices: readonly string[]): void {
  if (value) check.oneOf(value, choices);
  else check.required(`valid values: [${choices.map(quote).join(' ')}]`);
}

export function defaultFailurePolicy({ podFailurePolicy }: JobSpec): void {
  for (const { onPodConditions } of podFailurePolicy?.rules ?? [])
    for (const pattern of onPodConditions ?? []) pattern.status ||= 'True';
}

export function checkFailurePolicy({ podFailurePolicy, template, backoffLimitPerIndex }: JobSpec, check: Check): void {
  const { containers, initContainers = [] } = template.spec;
  const names = new Set([...(containers ?? []), ...initContainers].map(({ name }) => name));
  check.maxItems(podFailurePolicy?.rules, MAX_RULES);
  check.each(podFailurePolicy?.rules, ({ action, onExitCodes, onPodConditions }, at) => {
    checkChoice(action, at.at('action'), ['Count', 'FailIndex', 'FailJob', 'Ignore']);
    if (action === 'FailIndex' && backoffLimitPerIndex === undefined)
      at.at('action').invalid(action, 'requires the backoffLimitPerIndex to be set');
    if (onExitCodes) checkExitCodes(onExitCodes, at.at('onExitCodes'), names);
    at.at('onPodConditions').maxItems(onPodConditions, 20);
    at.at('onPodConditions').each(onPodConditions, ({ type, status }, item) => {
      item.at('type').matches(type, qualifiedName);
      checkChoice(status, item.at('status'), ['False', 'True', 'Unknown']);
    });
    if (onExitCodes && onPodConditions?.length)
      reportInvalid(at, 'specifying both OnExitCodes and OnPodConditions is not supported');
    if (!onExitCodes && !onPodConditions?.length)
      reportInvalid(at, 'specifying one of OnExitCodes and OnPodConditions is required');
  });
}

function checkExitCodes(
  { operator, containerName, values }: PodFailurePolicyOnExitCodesRequirement,
  check: Check,
  containers: ReadonlySet<string>,
): void {
  checkChoice(operator, check.at('operator'), ['In', 'NotIn']);
  if (containerName != null && !containers.has(containerName))
    check
      .at('containerName')
      .invalid(containerName, 'must be one of the container or initContainer names in the pod template');
  const at = check.at('values');
  const seen = new Set<number>();
  at.holds(Boolean(values?.length), values, 'at least one value is required');
  at.maxItems(values, 255);
  at.each(values, (code, item) => {
    item.holds(code !== 0 || operator !== 'In', code, 'must not be 0 for the In operator');
    item.unique(code, seen);
  });
  if (values?.some((code, index) => code < (values[index - 1] ?? code))) at.invalid(values, 'must be ordered');
}

export function checkSuccessPolicy({ rules }: SuccessPolicy, check: Check, completions: number): void {
  check.present(rules, 'at least one rules must be specified when the successPolicy is specified');
  check.maxItems(rules, MAX_RULES);
  check.each(rules, ({ succeededIndexes: indexes, succeededCount: count }, at) => {
    if (indexes === undefined && count === undefined)
      at.required('at least one of succeededCount or succeededIndexes must be specified');
    const listed = countIndexes(indexes ?? '', completions);
    at.at('succeededIndexes').maxBytes(indexes, 64 << 10);
    if (typeof listed === 'string')
      at.at('succeededIndexes').invalid(indexes, `error parsing succeededIndexes: ${listed}`);
    if (count === undefined) return;

    const atMost = (limit: number, what: string): boolean =>
      at
        .at('succeededCount')
        .holds(count <= limit, count, `must be less than or equal to ${limit} (the number of ${what})`);
    at.at('succeededCount').nonNegative(count);
    atMost(completions, 'specified completions');
    if (indexes !== undefined)
      atMost(typeof listed === 'string' ? 0 : listed, 'indexes in the specified succeededIndexes field');
  });
}
