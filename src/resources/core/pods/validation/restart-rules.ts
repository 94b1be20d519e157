import type { Container } from '#catalog/types/core.v1.ts';
import type { Check } from '../../../../machinery/validation/check.ts';

const MAX_RULES = 20;
const MAX_EXIT_CODES = 255;

/** With the gate `ContainerRestartRules` closed, only a sidecar's policy gets this far. */
export function checkRestartRules({ restartPolicy, restartPolicyRules: rules }: Container, check: Check): void {
  if (restartPolicy !== undefined) check.at('restartPolicy').oneOf(restartPolicy, ['Always', 'Never', 'OnFailure']);
  else if (rules) check.at('restartPolicy').required('must specify restartPolicy when restart rules are used');
  if (!rules) return;
  check.at('restartPolicyRules').maxItems(rules, MAX_RULES);
  check.at('restartPolicyRules').each(rules, ({ action, exitCodes }, at) => {
    at.at('action').oneOf(action, ['Restart']);
    if (!at.at('exitCodes').present(exitCodes, 'must be specified')) return;
    at.at('exitCodes.operator').oneOf(exitCodes.operator, ['In', 'NotIn']);
    at.at('exitCodes.values').maxItems(exitCodes.values, MAX_EXIT_CODES);
  });
}
