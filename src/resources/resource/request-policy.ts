// How much of a shared device's capacity one request may take.

import type { CapacityRequestPolicy, CapacityRequestPolicyRange } from '#catalog/types/resource.v1.ts';
import { Quantity } from '../../machinery/quantity.ts';
import type { Check } from '../../machinery/validation/check.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { checkList } from './formats.ts';

export function checkRequestPolicy(
  policy: CapacityRequestPolicy,
  capacity: string,
  check: Check,
  catalog: Catalog,
): void {
  const { validValues, validRange, default: usual } = policy;
  if (validValues && validRange)
    check.forbidden(
      'exactly one policy can be specified, cannot specify "validValues" and "validRange" at the same time',
    );
  else if (!validValues && !validRange) return;
  else if (usual == null)
    check.at('default').required(`required when ${validValues ? 'validValues' : 'validRange'} is defined`);
  else if (validValues)
    checkValues(validValues, Quantity.parse(usual), Quantity.parse(capacity), check.at('validValues'), catalog);
  else if (validRange)
    checkRange(validRange, Quantity.parse(usual), Quantity.parse(capacity), check.at('validRange'), catalog);
}

function checkValues(
  texts: readonly string[],
  usual: Quantity,
  capacity: Quantity,
  check: Check,
  catalog: Catalog,
): void {
  const hasFractions = catalog.features.has('DRAFractionalCapacityRange');
  const values = texts.map((text) => Quantity.parse(text));
  check.each(values, (value, at, index) =>
    at.holds(value.compare(values[index - 1] ?? value) >= 0, `${value}`, 'values must be sorted in ascending order'),
  );
  const seen = new Set<string>();
  checkList(values, check, 10, catalog, (value, at) => {
    at.holds(value.compare(capacity) <= 0, `${value}`, `option is larger than capacity value: ${capacity}`);
    at.unique(hasFractions ? decimalOf(value) : `${wholeOf(value)}`, seen);
  });
  if (!values.some((value) => value.compare(usual) === 0))
    check.invalid(`${usual}`, 'default value is not valid according to the requestPolicy');
}

/** As Go holds it: rounded up, in 64 bits. */
const wholeOf = (value: Quantity): bigint => BigInt.asIntN(64, value.scaled());

const MAX_INT64 = 2n ** 63n - 1n;

function decimalOf(value: Quantity): string {
  if (value.isInteger) return `${wholeOf(value)}`;
  const nanos = value.scaled(-9);
  const digits = `${nanos < 0n ? -nanos : nanos}`.padStart(10, '0');
  return `${nanos < 0n ? '-' : ''}${digits.slice(0, -9)}.${digits.slice(-9).replace(/(?:000)+$/, '')}`;
}

function milliProblem(value: Quantity): string | undefined {
  const millis = Quantity.of(BigInt.asIntN(64, value.scaled(-3)), 'DecimalSI', -3);
  return value.compare(millis) === 0 ? undefined : 'value cannot be represented as a milli value';
}

function wholeProblem(value: Quantity): string | undefined {
  if (value.sign < 0) return 'must be greater than or equal to 0';
  return value.compare(Quantity.of(MAX_INT64)) > 0 ? `must not be larger than ${MAX_INT64}` : undefined;
}

function checkRange(
  range: CapacityRequestPolicyRange,
  usual: Quantity,
  capacity: Quantity,
  check: Check,
  { features }: Catalog,
): void {
  const [min, max, step] = [range.min, range.max, range.step].map((text) => (text ? Quantity.parse(text) : undefined));
  if (!check.at('min').present(min, 'required when validRange is defined')) return;
  const isBounded = features.has('RequestPolicyBounds');
  const atMost = (field: string, value: Quantity, limit: Quantity, why: string): boolean =>
    check.at(field).holds(value.compare(limit) <= 0, `${value}`, `${why}: ${limit}`);
  atMost('min', min, capacity, 'min is larger than capacity value');
  check
    .at(isBounded ? 'default' : 'min')
    .holds(usual.compare(min) >= 0, `${usual}`, `default is less than min: ${min}`);
  if (max) {
    atMost('max', min, max, 'min is larger than max');
    atMost('max', max, capacity, 'max is larger than capacity value');
    atMost(isBounded ? 'default' : 'max', usual, max, 'default is more than max');
  }

  const all = Object.entries({ default: usual, min, max, step });
  const allPass = (problemOf: (value: Quantity) => string | undefined): boolean =>
    all
      .map(([field, value]) => {
        const problem = value && problemOf(value);
        return check.at(field).holds(!problem, `${value}`, problem ?? '');
      })
      .every(Boolean);
  const inMillis = features.has('DRAFractionalCapacityRange') && all.some(([, value]) => value && !value.isInteger);
  if ((inMillis && !allPass(milliProblem)) || !step) return;
  const atStep = check.at('step');
  if (!atStep.holds(isBounded ? step.sign > 0 : wholeOf(step) !== 0n, `${step}`, 'must be greater than zero')) return;
  const next = min.plus(step);
  atStep.holds(next.compare(capacity) <= 0, `${step}`, `one step ${next} is larger than capacity value: ${capacity}`);
  if (isBounded && !inMillis && !allPass(wholeProblem)) return;
  const unitsOf = inMillis ? (value: Quantity) => value.scaled(-3) : wholeOf;
  for (const value of max ? [usual, max] : [usual])
    if ((unitsOf(value) - unitsOf(min)) % unitsOf(step) !== 0n)
      atStep.invalid(`${value}`, `value is not a multiple of a given step (${step}) from (${min})`);
}
