import type { Toleration } from '#catalog/types/core.v1.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { labelValue, qualifiedName } from '../../../../machinery/validation/formats.ts';

export const TAINT_EFFECTS: readonly string[] = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];

/** Equal for tolerations that differ only in how long they last. */
export const tolerationIdentity = ({ key, operator, value, effect }: Toleration): string =>
  JSON.stringify([key, operator, value, effect]);

export function checkTolerations(tolerations: readonly Toleration[] | undefined, check: Check): void {
  check.each(tolerations, ({ key, operator = '', value = '', effect = '', tolerationSeconds }, at) => {
    const atOperator = at.at('operator');
    if (key) at.at('key').matches(key, qualifiedName);
    else if (operator !== 'Exists')
      atOperator.invalid(
        operator,
        'operator must be Exists when `key` is empty, which means "match all values and all keys"',
      );
    if (tolerationSeconds !== undefined && effect !== 'NoExecute')
      at.at('effect').invalid(effect, "effect must be 'NoExecute' when `tolerationSeconds` is set");

    if (operator === 'Exists') {
      atOperator.holds(value === '', value, "value must be empty when `operator` is 'Exists'");
    } else if (atOperator.oneOf(operator || 'Equal', ['Equal', 'Exists'])) {
      const problems = labelValue(value);
      atOperator.holds(problems.length === 0, value, problems.join(';'));
    }
    if (effect) at.at('effect').oneOf(effect, TAINT_EFFECTS);
  });
}
