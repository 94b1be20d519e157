import { parseJson } from '../json/parse.ts';
import { stringify } from '../json/stringify.ts';
import { isObject, type JsonObject } from '../json/value.ts';
import { typeProblems } from './check-types.ts';
import { compare } from './compare.ts';
import { metadataOf } from './entries.ts';
import { difference, type FieldSet, union } from './field-set.ts';
import type { Shape } from './shape.ts';
import { statedFields } from './stated-fields.ts';

/** Lets kubectl move between client-side and server-side apply, in both directions. */

export const KUBECTL = 'kubectl';

const ANNOTATION = 'kubectl.kubernetes.io/last-applied-configuration';
const MAX_ANNOTATION_BYTES = 256 * 1024;

function annotationsOf(object: JsonObject): JsonObject | undefined {
  const { annotations } = metadataOf(object);
  return isObject(annotations) ? annotations : undefined;
}

const withAnnotations = (object: JsonObject, annotations: JsonObject | undefined): JsonObject => ({
  ...object,
  metadata: { ...metadataOf(object), annotations },
});

/** The fields that still are as client-side apply left them. kubectl takes these over without a conflict. */
export function clientAppliedFields(live: JsonObject, shape: Shape): FieldSet | undefined {
  const text = annotationsOf(live)?.[ANNOTATION];
  if (typeof text !== 'string') return undefined;
  try {
    const last = parseJson(text).value;
    if (!isObject(last) || !last.kind || last.apiVersion !== live.apiVersion) return undefined;
    if (typeProblems(last, shape, 'refused') || typeProblems(live, shape, 'refused')) return undefined;
    const changes = compare(last, live, shape);
    return difference(statedFields(last, shape), union(changes?.written, changes?.removed));
  } catch {
    // Anyone may write anything in an annotation. Then it excuses nothing.
    return undefined;
  }
}

/** Keeps the annotation, if the object has it, equal to what was applied. One that no longer fits is dropped. */
export function refreshLastApplied(object: JsonObject, applied: JsonObject): JsonObject {
  const { [ANNOTATION]: previous, ...others } = annotationsOf(object) ?? {};
  if (!previous) return object;
  const stated = annotationsOf(applied);
  const recorded = applied.metadata
    ? withAnnotations(applied, stated && { ...stated, [ANNOTATION]: undefined })
    : applied;
  const annotations = { ...others, [ANNOTATION]: `${stringify(recorded)}\n` };
  const size = Object.entries(annotations).reduce(
    (sum, [key, value]) => sum + Buffer.byteLength(key + (value ?? '')),
    0,
  );
  return withAnnotations(object, size > MAX_ANNOTATION_BYTES ? others : annotations);
}
