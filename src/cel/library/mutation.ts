// What the expressions of a mutating policy build: `Object{...}`, `Object.spec{...}` and `JSONPatch{...}`.
import { SCAN_AND_COPY } from '../cost/model.ts';
import type { Meter } from '../run/meter.ts';
import { DYN, STRING, type Type } from '../types.ts';
import { HashMap, objectType } from '../values/collections.ts';
import { CelError, type Value } from '../values/value.ts';
import { func, type Library, type MessageType } from './declaration.ts';

const TEXT_FIELDS = ['op', 'path', 'from'];

const objectNamed = (name: string): Type => objectType(name, () => DYN);

export const OBJECT = objectNamed('Object');
export const JSON_PATCH: Type = objectType('JSONPatch', (field) =>
  field === 'value' ? DYN : TEXT_FIELDS.includes(field) ? STRING : undefined,
);

/** A value of one of those types. */
export class Built extends HashMap {
  constructor(
    private readonly ownType: Type,
    fields: ReadonlyMap<string, Value>,
  ) {
    super(fields);
  }

  override get type(): Type {
    return this.ownType;
  }

  override equals(other: Value, meter: Meter): boolean | CelError {
    return other instanceof Built && other.type.name === this.type.name && super.equals(other, meter);
  }
}

const GO_TYPES: Readonly<Record<string, string>> = { bigint: 'int64', number: 'float64', boolean: 'bool' };

const jsonPatch: MessageType = {
  type: JSON_PATCH,
  create(fields) {
    for (const name of TEXT_FIELDS) {
      const value = fields.get(name);
      if (value !== undefined && typeof value !== 'string')
        return new CelError(`unexpected type ${GO_TYPES[typeof value] ?? 'object'} for JSONPatchType '${name}' field`);
    }
    return new Built(JSON_PATCH, fields);
  },
};

export const mutation = (): Library => ({
  overloads: [
    func('jsonpatch.escapeKey', [STRING], STRING, (key) => key.replaceAll('~', '~0').replaceAll('/', '~1'), {
      cost: SCAN_AND_COPY,
    }),
  ],
  message(name) {
    if (name === JSON_PATCH.name) return jsonPatch;
    if (name !== OBJECT.name && !name.startsWith(`${OBJECT.name}.`)) return undefined;
    const type = objectNamed(name);
    return { type, create: (fields) => new Built(type, fields) };
  },
});
