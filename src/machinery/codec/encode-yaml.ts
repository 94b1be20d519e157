import { COLLECTION_STYLE, FAILSAFE_SCHEMA, type Node, present, SCALAR_STYLE, strTag } from 'js-yaml';
import { sortedKeys } from '../json/stringify.ts';
import type { Json } from '../json/value.ts';
import { resolvePlainScalar } from './yaml-scalars.ts';

/** Text to Go, but a date or a number in base 60 to other readers, so Go quotes it too. */
const READ_OTHERWISE = /^(?:\d{4}-\d\d?-\d\d?(?:$|[Tt ]\d)|[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?$|<<$)/;

function nodeOf(value: Json): Node {
  const untagged = { tag: strTag.tagName, tagged: false };
  if (typeof value !== 'object' || value === null) {
    const text = String(value);
    const ambiguous = typeof value === 'string' && (resolvePlainScalar(text) !== text || READ_OTHERWISE.test(text));
    return {
      ...untagged,
      kind: 'scalar',
      style: ambiguous ? SCALAR_STYLE.DOUBLE_QUOTED : SCALAR_STYLE.PLAIN,
      value: text,
    };
  }
  const style = COLLECTION_STYLE.BLOCK;
  if (Array.isArray(value)) return { ...untagged, kind: 'sequence', style, items: value.map(nodeOf) };
  const items = sortedKeys(value).flatMap((key) =>
    value[key] === undefined ? [] : [{ key: nodeOf(key), value: nodeOf(value[key]) }],
  );
  return { ...untagged, kind: 'mapping', style, items };
}

/** YAML as Kubernetes writes it, except that long lines are not folded. */
export const encodeYaml = (value: Json): string =>
  present([{ contents: nodeOf(value), directives: [] }], {
    schema: FAILSAFE_SCHEMA,
    seqNoIndent: true,
    lineWidth: -1,
    quoteStyle: 'single',
  });
