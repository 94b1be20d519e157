import type { PodSpec, Toleration } from '#catalog/types/core.v1.ts';
import { quote } from '../../../../machinery/errors/status-error.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { labelValue, qualifiedName } from '../../../../machinery/validation/formats.ts';
import type { Features } from '../../../../releases/features.ts';

export const TAINT_EFFECTS: readonly string[] = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];

/** Equal for tolerations that differ only in how long they last. */
export const tolerationIdentity = ({ key, operator, value, effect }: Toleration): string =>
  JSON.stringify([key, operator, value, effect]);

const isNumeric = ({ operator }: Toleration): boolean => operator === 'Lt' || operator === 'Gt';

/** Whether `Lt` and `Gt` may be used. `undefined` if the release does not know them. */
export const takesNumericTolerations = (old: PodSpec | undefined, features: Features): boolean | undefined =>
  features.has('NumericTolerationsKnown')
    ? features.has('TaintTolerationComparisonOperators') || (old?.tolerations?.some(isNumeric) ?? false)
    : undefined;

function checkNumber(value: string, check: Check): void {
  if (!/^(?:0|-?[1-9]\d*)$/.test(value))
    check.invalid(value, value ? 'must be a valid decimal integer in canonical form' : 'must be non-empty');
  const refuse = (why: string): void => check.invalid(value, `strconv.ParseInt: parsing ${quote(value)}: ${why}`);
  const [, sign, digits] = /^([+-]?)0*(\d+?)$/.exec(value.slice(0, 100)) ?? [];
  if (digits === undefined) refuse('invalid syntax');
  else if (BigInt(digits) - (sign === '-' ? 1n : 0n) >= 2n ** 63n) refuse('value out of range');
}

export function checkTolerations(
  tolerations: readonly Toleration[] | undefined,
  check: Check,
  takesNumbers: boolean | undefined,
): void {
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
    } else if (isNumeric({ operator }) && takesNumbers !== undefined) {
      if (takesNumbers) checkNumber(value, at.at('value'));
      else atOperator.unsupported(operator, ['Equal', 'Exists', 'Lt', 'Gt']);
    } else if (atOperator.oneOf(operator || 'Equal', ['Equal', 'Exists'])) {
      const problems = labelValue(value);
      atOperator.holds(problems.length === 0, value, problems.join(';'));
    }
    if (effect) at.at('effect').oneOf(effect, TAINT_EFFECTS);
  });
}
