import type { Container, PodSpec } from '#catalog/types/core.v1.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import type { PodContext } from './context.ts';

const MAX_RULES = 20;
const MAX_EXIT_CODES = 255;

/** With the gate `ContainerRestartRules` closed, only a sidecar's policy gets this far. */
export function checkRestartRules(
  { restartPolicy, restartPolicyRules: rules }: Container,
  check: Check,
  { allow, env }: PodContext,
): void {
  if (restartPolicy !== undefined) check.at('restartPolicy').oneOf(restartPolicy, ['Always', 'Never', 'OnFailure']);
  else if (rules) check.at('restartPolicy').required('must specify restartPolicy when restart rules are used');
  if (!rules) return;
  const isCounted = env.features.has('RestartRulesCounted');
  const checkCount = (items: readonly unknown[] | undefined, most: number, at: Check): void => {
    if (!items || items.length <= most) return;
    if (isCounted) at.tooMany(items.length, most);
    else at.tooLong(most);
  };
  const actions = allow.restartOfAllContainers ? ['Restart', 'RestartAllContainers'] : ['Restart'];
  checkCount(rules, MAX_RULES, check.at('restartPolicyRules'));
  check.at('restartPolicyRules').each(rules, ({ action, exitCodes }, at) => {
    if (!actions.includes(action ?? '')) at.at('action').unsupported(action ?? '', isCounted ? actions : ['Restart']);
    if (!at.at('exitCodes').present(exitCodes, 'must be specified')) return;
    at.at('exitCodes.operator').oneOf(exitCodes.operator, ['In', 'NotIn']);
    checkCount(exitCodes.values, MAX_EXIT_CODES, at.at('exitCodes.values'));
  });
}

export const restartsAll = ({ restartPolicyRules }: Container): boolean =>
  restartPolicyRules?.some(({ action }) => action === 'RestartAllContainers') ?? false;

export const restartsOnResize = ({ resizePolicy }: Container): boolean =>
  resizePolicy?.some(({ restartPolicy }) => restartPolicy === 'RestartContainer') ?? false;

/** Whether a container that ended with this code is started again. */
export function isRestarted(container: Container | undefined, spec: PodSpec, exitCode: number): boolean {
  const hasRule = container?.restartPolicyRules?.some(
    ({ exitCodes }) => (exitCodes?.values?.includes(exitCode) ?? false) === (exitCodes?.operator === 'In'),
  );
  const policy = container?.restartPolicy ?? spec.restartPolicy;
  return hasRule || policy === 'Always' || (policy === 'OnFailure' && exitCode !== 0);
}
