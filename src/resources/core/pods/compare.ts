import type { Container, PodSpec } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../contracts/environment.ts';
import type { Bound } from '../../../kind-helpers/pod-resources.ts';
import { equalByValue } from '../../../machinery/schema/equal-by-value.ts';
import type { Field, Schema, StructSchema } from '../../../machinery/schema/schema.ts';
import { valueDiff } from '../../../machinery/validation/diff.ts';
import { internalForm } from '../../../machinery/validation/internal-form.ts';

export const isSame = ({ catalog }: Environment, type: string, left: unknown, right: unknown): boolean =>
  equalByValue(catalog.type(`core.v1.${type}`), left, right);

/** kube-apiserver's own copy of a spec keeps these in the security context. */
const HOST_FIELDS = ['hostNetwork', 'hostPID', 'hostIPC', 'shareProcessNamespace', 'hostUsers'] as const;

/** Where else its copies differ from the public types: a field that comes right after another one. */
const FOLLOWS: Readonly<Record<string, string>> = {
  'PodSpec.setHostnameAsFQDN': 'subdomain',
  'PodSpec.preemptionPolicy': 'priority',
  'PodSpec.overhead': 'runtimeClassName',
  'PodSecurityContext.fsGroupChangePolicy': 'fsGroup',
  'Volume.quobyte': 'rbd',
};

function asInternal(schema: Schema): Schema {
  if (schema.kind === 'list') return { ...schema, items: asInternal(schema.items) };
  if (schema.kind !== 'struct' || !schema.definition?.includes('.core.v1.')) return schema;
  const type = schema.definition.slice(schema.definition.lastIndexOf('.') + 1);
  const place = ({ name }: Field): number => {
    const leader = FOLLOWS[`${type}.${name}`];
    return schema.fields.findIndex((field) => field.name === (leader ?? name)) + (leader ? 0.5 : 0);
  };
  const fields = schema.fields
    .toSorted((left, right) => place(left) - place(right))
    .map((field) => ({
      ...field,
      schema: asInternal(field.schema),
    }));
  return { ...schema, fields };
}

const difference = (schema: Schema, old: object, value: object): string =>
  valueDiff(old, value, (each) => internalForm(schema, each));

export function specDifference({ catalog }: Environment, old: PodSpec, spec: PodSpec): string {
  const whole = asInternal(catalog.type('core.v1.PodSpec')) as StructSchema;
  const hostFields = HOST_FIELDS.flatMap((name) => whole.fields.filter((field) => field.name === name));
  const fields = whole.fields
    .filter((field) => field.name !== 'serviceAccount' && !hostFields.includes(field))
    .map((field) =>
      field.name === 'securityContext' && field.schema.kind === 'struct'
        ? { ...field, schema: { ...field.schema, fields: [...hostFields, ...field.schema.fields] } }
        : field,
    );
  const moved = (each: PodSpec): object => ({
    ...each,
    securityContext: { ...each.securityContext, ...Object.fromEntries(HOST_FIELDS.map((name) => [name, each[name]])) },
  });
  return difference({ ...whole, fields }, moved(old), moved(spec));
}

export const ephemeralContainerDifference = ({ catalog }: Environment, old: Container, container: Container): string =>
  difference(asInternal(catalog.type('core.v1.EphemeralContainer')), old, container);

/**
 * `container` with the processor and memory of `old`. As in Kubernetes, a list that was absent is not looked at, and a
 * container that had claims never equals the old one.
 */
export function withSizeOf(old: Container | undefined, container: Container): Container {
  const fixedPart = (bound: Bound): Record<string, string> | undefined => {
    const before = old?.resources[bound];
    if (!before) return undefined;
    const { cpu: _cpu, memory: _memory, ...others } = container.resources[bound] ?? {};
    return { ...others, ...(before.cpu && { cpu: before.cpu }), ...(before.memory && { memory: before.memory }) };
  };
  return { ...container, resources: { limits: fixedPart('limits'), requests: fixedPart('requests') } };
}
