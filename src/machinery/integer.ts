import { quote } from './errors/status-error.ts';
import { type Int64, narrowInteger } from './json/value.ts';

/** Reads a decimal int64. A text in the result is the error of the Go function `parser`, which messages quote. */
export function parseInteger(text: string, parser: 'Atoi' | 'ParseInt' = 'Atoi'): Int64 | string {
  const failure = (why: string): string => `strconv.${parser}: parsing ${quote(text)}: ${why}`;
  if (!/^[+-]?\d+$/.test(text)) return failure('invalid syntax');
  const value = text.replace(/^[+-]?0*/, '').length <= 19 ? BigInt(text) : undefined;
  return value !== undefined && value === BigInt.asIntN(64, value)
    ? narrowInteger(value)
    : failure('value out of range');
}
