import type { CustomResourceSubresourceScale } from '#catalog/types/apiextensions.v1.ts';
import type { Scale } from '#catalog/types/autoscaling.v1.ts';
import { badRequest, internalError, quote, unclassified } from '../../machinery/errors/status-error.ts';
import { NumberLiteral } from '../../machinery/json/exact-parser.ts';
import { getOwn, type Int64, isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import { asJson, asObject, type KubeObject } from '../../machinery/object.ts';
import type { ReplicasPath } from '../../machinery/ownership/scale.ts';
import { goType, goValue } from '../../machinery/patch/go-format.ts';
import type { Check } from '../../machinery/validation/check.ts';
import type { Form } from '../../registry/definition.ts';
import { readScale, type Scalable, writeScale } from '../../resources/scale.ts';
import { sentWithFloats } from '../schema/as-sent.ts';
import { oldUnder } from '../schema/correlate.ts';
import { AGE, columnsOf } from './columns.ts';

const SCALE_COLUMNS = [
  { name: 'Desired', type: 'integer', jsonPath: '.spec.replicas', description: 'How many replicas are asked for.' },
  { name: 'Available', type: 'integer', jsonPath: '.status.replicas', description: 'How many replicas there are.' },
  AGE,
];

const MAX_REPLICAS = 2 ** 31 - 1;

/** What a patch finds in a Scale whose object has no replicas. */
const UNSET = -(2 ** 31);

/** `.spec.size` is `['spec', 'size']`. */
export const keysOf = (path: string): string[] => path.slice(1).split('.');

export const valueAt = (object: Json, path: string): Json | undefined =>
  keysOf(path).reduce<Json | undefined>(oldUnder, object);

function withValueAt(object: Json | undefined, [key, ...rest]: string[], value: Json): Json {
  return key === undefined
    ? value
    : { ...(isObject(object) && object), [key]: withValueAt(oldUnder(object, key), rest, value) };
}

/** Why there is no value of a Go type at `path`. An absent or null value on the way is no problem. */
function accessProblem(object: JsonObject, path: string, type: 'int64' | 'string'): string | undefined {
  const keys = keysOf(path);
  let value: Json | undefined = object;
  for (const [index, key] of keys.entries()) {
    if (value === undefined || value === null) return undefined;
    if (!isObject(value))
      return accessorError(keys.slice(0, index + 1), value, goType(value), 'map[string]interface{}');
    value = getOwn(value, key);
  }
  if (value === undefined) return undefined;
  const isFloat = valueAt(sentWithFloats(object) ?? null, path) instanceof NumberLiteral;
  const found = isFloat ? 'float64' : goType(value);
  return found === type ? undefined : accessorError(keys, value, found, type);
}

const accessorError = (keys: string[], value: Json, found: string, wanted: string): string =>
  `.${keys.join('.')} accessor error: ${goValue(value)} is of the type ${found}, expected ${wanted}`;

function checkReplicas(object: JsonObject, path: string, check: Check): void {
  const [problem, at] = [accessProblem(object, path, 'int64'), check.at(path)];
  const value = (valueAt(object, path) ?? 0) as Int64;
  if (problem) at.invalid(0, problem);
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
  if (!labelSelectorPath) return;
  const problem = accessProblem(object, labelSelectorPath, 'string');
  if (problem) check.at(labelSelectorPath).invalid('', problem);
}

export function customScale(
  { specReplicasPath, statusReplicasPath, labelSelectorPath }: CustomResourceSubresourceScale,
  replicasPath: ReplicasPath,
): { form: Form<KubeObject, KubeObject> } {
  const count = (object: KubeObject, path: string): number | undefined => {
    const value = valueAt(asJson(object), path) as Int64 | undefined;
    return value === undefined ? undefined : Number(BigInt.asIntN(32, BigInt(value)));
  };
  const scalable: Scalable<KubeObject> = {
    replicas(object) {
      // An object that is older than the subresource was never checked for it.
      const problem =
        accessProblem(asJson(object), specReplicasPath, 'int64') ??
        accessProblem(asJson(object), statusReplicasPath, 'int64') ??
        (labelSelectorPath && accessProblem(asJson(object), labelSelectorPath, 'string'));
      if (problem) throw unclassified(problem);
      return {
        wanted: count(object, specReplicasPath),
        actual: count(object, statusReplicasPath),
        selector: labelSelectorPath && (valueAt(asJson(object), labelSelectorPath) as string | undefined),
      };
    },
    withReplicas: (object, replicas) =>
      asObject(withValueAt(asJson(object), keysOf(specReplicasPath), replicas) as JsonObject),
    replicasPath,
  };
  const form: Form<KubeObject, Scale> = {
    read(object, purpose) {
      const scale = readScale(scalable, object, purpose);
      if (purpose === 'admission' || count(object, specReplicasPath) !== undefined) return scale;
      if (purpose === 'write') return { ...scale, spec: { replicas: UNSET } };
      throw internalError(`the spec replicas field ${quote(specReplicasPath)} does not exist`);
    },
    // Unlike a built-in kind's, this Scale is not validated: the object that it changes is.
    write(scale, old) {
      if (scale.spec.replicas === UNSET)
        throw badRequest(`the spec replicas field ${quote(specReplicasPath)} cannot be empty`);
      const parent = old as KubeObject;
      const scaled = writeScale(scalable, scale, parent);
      scaled.metadata.resourceVersion ??= parent.metadata.resourceVersion;
      return scaled;
    },
    columns: columnsOf(SCALE_COLUMNS).map((column) => ({
      ...column,
      cell: (object) => column.cell(readScale(scalable, object, 'client')),
    })),
  };
  return { form: form as unknown as Form<KubeObject, KubeObject> };
}
