// Applies one mutation of a policy to a request's object.

import { ListValue, type Value } from '../../cel/index.ts';
import { Built, JSON_PATCH, OBJECT } from '../../cel/library/mutation.ts';
import { typeOf } from '../../cel/values/value.ts';
import { StatusError } from '../../machinery/errors/status-error.ts';
import { isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import { typeProblems } from '../../machinery/ownership/check-types.ts';
import { mergeInSteps } from '../../machinery/ownership/merge.ts';
import type { Shape } from '../../machinery/ownership/shape.ts';
import { applyJsonPatchInSteps } from '../../machinery/patch/json-patch.ts';
import { Splitter } from '../../machinery/steps/splitter.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import { JsonBuilder, MutationError, UNREADABLE } from './built-json.ts';
import { explain, isFailedTest } from './patch-problem.ts';

function* operationsOf(result: Value): Steps<Json[]> {
  const mismatch = 'type mismatch: JSONPatchType.expression should evaluate to array';
  if (!(result instanceof ListValue)) throw new MutationError(mismatch);
  const builder = new JsonBuilder();
  const operations: Json[] = [];
  for (let index = 0; index < result.size; index++) {
    const item = result.at(index);
    if (!(item instanceof Built) || item.type !== JSON_PATCH) throw new MutationError(`${mismatch} of JSONPatch`);
    const text = (field: string): Steps<Json> => builder.build(item.get(field) ?? '', undefined);
    const value = item.get('value');
    operations.push({
      op: yield* text('op'),
      path: yield* text('path'),
      from: (yield* text('from')) || undefined,
      value:
        value === undefined
          ? undefined
          : yield* builder.build(value, value instanceof Built ? value.type.name : undefined),
    });
  }
  return operations;
}

/** A patch whose `test` fails changes nothing. */
export function* patched(object: JsonObject, result: Value): Steps<Json> {
  const operations = yield* operationsOf(result);
  try {
    return yield* applyJsonPatchInSteps(object, operations, new Splitter());
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    const problem = yield* explain(error, object, operations);
    if (isFailedTest(problem)) return object;
    throw new MutationError(`JSON Patch: ${problem}`);
  }
}

/** Where a value would replace, as a whole, one that others may have written. */
function atomicPaths(value: Json, { map, list }: Shape, path: string): string[] {
  if (map && isObject(value)) {
    const inner = Object.entries(value).flatMap(([name, item = null]) => {
      const shape = map.fields?.named(name)?.shape;
      return shape ? atomicPaths(item, shape, `${path}.${name}`) : [];
    });
    return map.atomic ? [path, ...inner] : inner;
  }
  if (!list || !Array.isArray(value)) return [];
  const inner = value.flatMap((item, index) => atomicPaths(item, list.items, `${path}[${index}]`));
  return list.atomic ? [path, ...inner] : inner;
}

/** Merges as server-side apply does, with no field ownership. */
export function* applied(object: JsonObject, result: Value, shape: Shape, takesRepeats: boolean): Steps<Json> {
  if (!(result instanceof Built))
    throw new MutationError(`unsupported return type from ApplyConfiguration expression: ${typeOf(result).name}`);
  const { apiVersion, kind } = object;
  const patch = { ...((yield* new JsonBuilder(true).build(result, OBJECT.name)) as JsonObject), apiVersion, kind };
  const refuse = (why: string, problems: string | undefined): void => {
    if (problems) throw new MutationError(`error applying patch: ${why}: ${problems}`);
  };
  refuse(UNREADABLE, typeProblems(patch, shape, 'refused'));
  yield;
  refuse(
    'invalid ApplyConfiguration: may not mutate atomic arrays, maps or structs',
    atomicPaths(patch, shape, '').join(', '),
  );
  yield;
  refuse(
    'failed to convert original object to typed object',
    typeProblems(object, shape, takesRepeats ? 'allowed' : 'refused'),
  );
  return yield* mergeInSteps(object, patch, shape, new Splitter());
}
