import type { CustomResourceSubresourceScale } from '#catalog/types/apiextensions.v1.ts';
import { internalError, quote } from '../../machinery/errors/status-error.ts';
import { isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import { asJson, asObject, type KubeObject } from '../../machinery/object.ts';
import type { ReplicasPath } from '../../machinery/ownership/scale.ts';
import { goType, goValue } from '../../machinery/patch/go-format.ts';
import type { Check } from '../../machinery/validation/check.ts';
import type { Form } from '../../registry/definition.ts';
import { scaleOf } from '../../resources/scale.ts';
import { oldUnder } from '../schema/correlate.ts';

const MAX_REPLICAS = 2 ** 31 - 1;

/** `.spec.size` is `['spec', 'size']`. */
export const keysOf = (path: string): string[] => path.slice(1).split('.');

export const valueAt = (object: Json, path: string): Json | undefined =>
  keysOf(path).reduce<Json | undefined>(oldUnder, object);

function withValueAt(object: Json | undefined, [key, ...rest]: string[], value: Json): Json {
  return key === undefined
    ? value
    : { ...(isObject(object) && object), [key]: withValueAt(oldUnder(object, key), rest, value) };
}

const isInteger = (value: Json): value is number | bigint => typeof value === 'bigint' || Number.isInteger(value);

function checkReplicas(object: JsonObject, path: string, check: Check): void {
  const [value, at] = [valueAt(object, path), check.at(path)];
  if (value === undefined) return;
  if (!isInteger(value))
    at.invalid(0, `${path} accessor error: ${goValue(value)} is of the type ${goType(value)}, expected int64`);
  else if (value < 0) at.invalid(value, 'should be a non-negative integer');
  else at.holds(value <= MAX_REPLICAS, value, `should be less than or equal to ${MAX_REPLICAS}`);
}

/** What a Scale is read from must be fit for it. */
export function checkScaleFields(
  { specReplicasPath, statusReplicasPath, labelSelectorPath }: CustomResourceSubresourceScale,
  object: JsonObject,
  withSpec: boolean,
  check: Check,
): void {
  if (withSpec) checkReplicas(object, specReplicasPath, check);
  checkReplicas(object, statusReplicasPath, check);
  const selector = labelSelectorPath ? valueAt(object, labelSelectorPath) : undefined;
  if (selector === undefined || typeof selector === 'string') return;
  check
    .at(labelSelectorPath ?? '')
    .invalid(
      '',
      `${labelSelectorPath} accessor error: ${goValue(selector)} is of the type ${goType(selector)}, expected string`,
    );
}

export function customScale(
  { specReplicasPath, statusReplicasPath, labelSelectorPath }: CustomResourceSubresourceScale,
  replicasPath: ReplicasPath,
): { form: Form<KubeObject, KubeObject> } {
  const count = (object: KubeObject, path: string): number | undefined => {
    const value = valueAt(asJson(object), path);
    return typeof value === 'number' ? value | 0 : undefined;
  };
  const { form } = scaleOf<KubeObject>({
    replicas(object) {
      const selector = labelSelectorPath ? valueAt(asJson(object), labelSelectorPath) : undefined;
      return {
        wanted: count(object, specReplicasPath),
        actual: count(object, statusReplicasPath),
        selector: typeof selector === 'string' ? selector : undefined,
      };
    },
    withReplicas: (object, replicas) =>
      asObject(withValueAt(asJson(object), keysOf(specReplicasPath), replicas) as JsonObject),
    replicasPath,
  });
  const read: typeof form.read = (object, forWrite, catalog) => {
    if (!forWrite && count(object, specReplicasPath) === undefined)
      throw internalError(`the spec replicas field ${quote(specReplicasPath)} does not exist`);
    return form.read(object, forWrite, catalog);
  };
  return { form: { ...form, read } };
}
