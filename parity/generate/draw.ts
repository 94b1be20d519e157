// Shorthands for fast-check. Shrinking goes towards the first choice, and towards leaving things out.
import fc from 'fast-check';

export const pick = fc.constantFrom;
export const maybe = (arbitrary, oneIn = 2) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: oneIn - 1, withCrossShrink: true }, arbitrary);
/** Now and then one of `values`. */
export const rarely = (...values) => maybe(pick(...values), 8);
export const some = (arbitrary, minLength, maxLength) => fc.array(arbitrary, { minLength, maxLength, size: 'max' });
export const subset = (values, minLength = 0, maxLength = values.length) =>
  fc.shuffledSubarray(values, { minLength, maxLength });
/** Plain objects, as JSON would give them. */
export const record = (model) => fc.record(model, { noNullPrototype: true });
/** Up to `count` of the steps, each of which is [weight, arbitrary]. */
export const steps = (count, ...choices) =>
  some(fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary }))), 1, 2 * count);

/** A drawn value is the same for every run, so it says `$NS` for the namespace and `$GROUP` for the API group. */
export const fill = (t, value) =>
  value === undefined
    ? undefined
    : JSON.parse(JSON.stringify(value).replaceAll('$NS', t.ns).replaceAll('$GROUP', t.group));

export const query = (parameters) => {
  const pairs = Object.entries(parameters).filter(([, value]) => value !== undefined);
  return pairs.length > 0 ? `?${pairs.map((pair) => pair.join('=')).join('&')}` : '';
};
