import { getOwn } from '../../machinery/json/value.ts';
import { asNode, type Declared } from './from-declared.ts';

const STEP = /\.([^.[\]]+)|\['((?:[^'\\]|\\.)*)'\]/y;
const ESCAPES = new Map(Object.entries({ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' }));

/** Follows a path such as `.spec['a.b']` through a schema. Returns where it leads, or what is wrong with it. */
export function resolveFieldPath(
  path: string,
  from: Declared,
  allowsBrackets: boolean,
): { keys: string[]; shown: string; found: Declared } | string {
  const steps = new RegExp(STEP);
  const keys: string[] = [];
  let [found, shown] = [from, ''];
  while (steps.lastIndex < path.length) {
    const rest = path.slice(steps.lastIndex);
    if (rest.startsWith('[') && !allowsBrackets) return 'array notation is not allowed';
    const [, plain, quoted] = steps.exec(path) ?? [];
    const key = plain ?? quoted?.replace(/\\(.)/g, (_, letter: string) => ESCAPES.get(letter) ?? letter);
    if (key === undefined && rest === '.') return 'unexpected end of JSON path';
    if (key === undefined && !/^[.[]/.test(rest)) return `expected [ or . but got: ${/^[^.[\]]+|./.exec(rest)?.[0]}`;
    const next =
      key === undefined
        ? undefined
        : found.properties
          ? getOwn(found.properties, key)
          : asNode(found.additionalProperties);
    if (key === undefined || !next) return 'does not refer to a valid field';
    shown += found.properties ? `${shown && '.'}${key}` : `[${key}]`;
    keys.push(key);
    found = next;
  }
  return { keys, shown, found };
}
