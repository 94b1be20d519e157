// How much of a shared device's capacity one request may take.
import type { CapacityRequestPolicy, CapacityRequestPolicyRange } from '#catalog/types/resource.v1.ts';
import { Quantity } from '../../machinery/quantity.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { checkList } from './formats.ts';

export function checkRequestPolicy(policy: CapacityRequestPolicy, capacity: string, check: Check): void {
  const { validValues, validRange, default: usual } = policy;
  if (validValues && validRange)
    check.forbidden(
      'exactly one policy can be specified, cannot specify "validValues" and "validRange" at the same time',
    );
  else if (!validValues && !validRange) return;
  else if (usual == null)
    check.at('default').required(`required when ${validValues ? 'validValues' : 'validRange'} is defined`);
  else if (validValues)
    checkValues(validValues, Quantity.parse(usual), Quantity.parse(capacity), check.at('validValues'));
  else if (validRange) checkRange(validRange, Quantity.parse(usual), Quantity.parse(capacity), check.at('validRange'));
}

function checkValues(texts: readonly string[], usual: Quantity, capacity: Quantity, check: Check): void {
  const values = texts.map((text) => Quantity.parse(text));
  check.each(values, (value, at, index) =>
    at.holds(value.compare(values[index - 1] ?? value) >= 0, `${value}`, 'values must be sorted in ascending order'),
  );
  const seen = new Set<string>();
  checkList(values, check, 10, (value, at) => {
    at.holds(value.compare(capacity) <= 0, `${value}`, `option is larger than capacity value: ${capacity}`);
    at.unique(`${wholeOf(value)}`, seen);
  });
  if (!values.some((value) => value.compare(usual) === 0))
    check.invalid(`${usual}`, 'default value is not valid according to the requestPolicy');
}

/** As Go holds it: rounded up, in 64 bits. */
const wholeOf = (value: Quantity): bigint => BigInt.asIntN(64, value.scaled());

function checkRange(range: CapacityRequestPolicyRange, usual: Quantity, capacity: Quantity, check: Check): void {
  const [min, max, step] = [range.min, range.max, range.step].map((text) => (text ? Quantity.parse(text) : undefined));
  if (!check.at('min').present(min, 'required when validRange is defined')) return;
  const atMost = (field: string, value: Quantity, limit: Quantity, why: string): boolean =>
    check.at(field).holds(value.compare(limit) <= 0, `${value}`, `${why}: ${limit}`);
  atMost('min', min, capacity, 'min is larger than capacity value');
  check.at('min').holds(usual.compare(min) >= 0, `${usual}`, `default is less than min: ${min}`);
  if (max) {
    atMost('max', min, max, 'min is larger than max');
    atMost('max', max, capacity, 'max is larger than capacity value');
    atMost('max', usual, max, 'default is more than max');
  }
  const atStep = check.at('step');
  if (!step || !atStep.holds(wholeOf(step) !== 0n, `${step}`, 'must be greater than zero')) return;
  const next = min.plus(step);
  atStep.holds(next.compare(capacity) <= 0, `${step}`, `one step ${next} is larger than capacity value: ${capacity}`);
  for (const value of max ? [usual, max] : [usual])
    if ((wholeOf(value) - wholeOf(min)) % wholeOf(step) !== 0n)
      atStep.invalid(`${value}`, `value is not a multiple of a given step (${step}) from (${min})`);
}
