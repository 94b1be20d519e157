// CEL as device selectors see it. Import this on demand, since it brings the whole engine.

import {
  BOOL,
  bindMacros,
  DYN,
  formatType,
  kubernetesEnvironments,
  mapOf,
  objectType,
  PER_CALL_COST_LIMIT,
  STRING,
  type Type,
} from '../../cel/index.ts';
import type { Environment } from '../../contracts/environment.ts';
import type { Check } from '../../machinery/validation/check.ts';

export type ExpressionChecker = (expression: string, check: Check, isStored: boolean) => void;

const sized = (type: Type, maxSize: number): Type => ({ ...type, maxSize });

/** By domain, then by name. The sizes are the limits of a ResourceSlice, and bound an expression's cost. */
const byName = (value: Type, field?: Type['field']): Type =>
  sized(mapOf(sized(STRING, 63), { ...sized(mapOf(sized(STRING, 32), value), 32), field }), 32);

export function expressionChecker({ features }: Environment): ExpressionChecker {
  const attribute = sized({ ...DYN, name: 'google.protobuf.Any' }, 64);
  const fields = new Map([
    ['driver', sized(STRING, 63)],
    ['attributes', byName(attribute, () => attribute)],
    ['capacity', byName(objectType('kubernetes.Quantity'))],
  ]);
  if (features.has('DRAConsumableCapacity')) fields.set('allowMultipleAllocations', BOOL);
  // The estimator gives the size of the root to a part of a computed value, of which nothing is known here.
  const device = sized(
    objectType('kubernetes.DRADevice', (name) => fields.get(name)),
    2 ** 64,
  );
  const base = kubernetesEnvironments();
  const bindings = { overloads: [], macros: bindMacros() };
  const [forNew, forStored] = [base.forNew.extend(bindings), base.forStored.extend(bindings)];

  return (expression, check, isStored) => {
    const program = (isStored ? forStored : forNew).compile(expression, { device });
    const { type } = program;
    if (!program.ok && program.stage === 'compilation')
      check.invalid(expression, `compilation failed: ${program.error}`);
    else if (type && type.kind !== BOOL.kind && type !== attribute)
      check.invalid(expression, `must evaluate to bool or the unknown type, not ${formatType(type)}`);
    else if (!program.ok) check.invalid(expression, `program instantiation failed: ${program.error}`);
    else if (program.estimatedCost > PER_CALL_COST_LIMIT) check.forbidden('too complex, exceeds cost limit');
  };
}
