import { overloadsOf } from '../library/declaration.ts';
import type { Meter } from '../run/meter.ts';
import { children, type Expr, type Item } from '../syntax/ast.ts';
import type { Issues } from '../syntax/issues.ts';
import { formatType, parameterOf, sameType, type Type } from '../types.ts';

const contentType = ({ value, optional }: Item): Type => (optional ? parameterOf(value.type) : value.type);

/** Reports the first `limit` items whose type differs from that of the first item. */
function reportMixed(items: readonly Item[], limit: number, issues: Issues): void {
  const [first] = items;
  if (!first) return;
  const expected = contentType(first);
  let expectedName: string | undefined;
  for (const item of items.filter((other) => !sameType(contentType(other), expected)).slice(0, limit)) {
    expectedName ??= formatType(expected);
    issues.report(item.value.offset, `expected type '${expectedName}' but found '${formatType(contentType(item))}'`);
  }
}

/** Refuses lists and maps of mixed types, and literal arguments that their function could never accept. */
export function validateLiterals(expr: Expr, issues: Issues, meter: Meter, mayMix = false): void {
  if (expr.kind === 'call') overloadsOf(expr)[0]?.validate?.(expr, issues, meter);
  if (!mayMix && expr.kind === 'list') reportMixed(expr.items, 1, issues);
  if (!mayMix && expr.kind === 'map') {
    const keys = expr.entries.map(({ key }) => ({ value: key, optional: false }));
    reportMixed(keys, keys.length, issues);
    reportMixed(expr.entries, keys.length, issues);
  }
  // The arguments of a format string come as one list.
  const isFormat = expr.kind === 'call' && expr.name === 'format';
  for (const child of children(expr)) validateLiterals(child, issues, meter, mayMix || isFormat);
}
