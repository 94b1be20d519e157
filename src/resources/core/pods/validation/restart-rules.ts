import type { Container, PodSpec } from '#catalog/types/core.v1.ts';
import type { Check } from '../../../../machinery/validation/check.ts';

const MAX_RULES = 20;
const MAX_EXIT_CODES = 255;

/** With the gate `ContainerRestartRules` closed, only a sidecar's policy gets this far. */
export function checkRestartRules({ restartPolicy, restartPolicyRules: rules }: Container, check: Check): void {
  if (restartPolicy !== undefined) check.at('restartPolicy').oneOf(restartPolicy, ['Always', 'Never', 'OnFailure']);
  else if (rules) check.at('restartPolicy').required('must specify restartPolicy when restart rules are used');
  if (!rules) return;
  if (rules.length > MAX_RULES) check.at('restartPolicyRules').tooLong(MAX_RULES);
  check.at('restartPolicyRules').each(rules, ({ action, exitCodes }, at) => {
    at.at('action').oneOf(action, ['Restart']);
    if (!at.at('exitCodes').present(exitCodes, 'must be specified')) return;
    at.at('exitCodes.operator').oneOf(exitCodes.operator, ['In', 'NotIn']);
    if ((exitCodes.values?.length ?? 0) > MAX_EXIT_CODES) at.at('exitCodes.values').tooLong(MAX_EXIT_CODES);
  });
}

/** Whether a container that ended with this code is started again. */
export function isRestarted(container: Container | undefined, spec: PodSpec, exitCode: number): boolean {
  const hasRule = container?.restartPolicyRules?.some(
    ({ exitCodes }) => (exitCodes?.values?.includes(exitCode) ?? false) === (exitCodes?.operator === 'In'),
  );
  const policy = container?.restartPolicy ?? spec.restartPolicy;
  return hasRule || policy === 'Always' || (policy === 'OnFailure' && exitCode !== 0);
}
