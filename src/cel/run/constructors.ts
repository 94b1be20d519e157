import { LIST_COST, MAP_COST, MESSAGE_COST } from '../cost/model.ts';
import type { MessageType } from '../library/declaration.ts';
import { ArrayList, HashMap } from '../values/collections.ts';
import { CelError, display, Optional, type Value } from '../values/value.ts';
import type { Evaluate } from './frame.ts';

export interface PlannedItem {
  readonly value: Evaluate;
  readonly optional: boolean;
}

export function listConstructor(items: readonly PlannedItem[]): Evaluate {
  return (frame) => {
    frame.charge(LIST_COST);
    frame.spendOnItems(items.length);
    const values: Value[] = [];
    for (const item of items) {
      const value = item.value(frame);
      if (value instanceof CelError) return value;
      if (!item.optional) values.push(value);
      else if (!(value instanceof Optional)) {
        return new CelError(`cannot initialize optional list element from non-optional value ${display(value)}`);
      } else if (value.value !== undefined) values.push(value.value);
    }
    return new ArrayList(values);
  };
}

export function mapConstructor(entries: readonly (PlannedItem & { readonly key: Evaluate })[]): Evaluate {
  return (frame) => {
    frame.charge(MAP_COST);
    frame.spendOnItems(entries.length * 4);
    const map = new HashMap();
    for (const entry of entries) {
      const key = entry.key(frame);
      if (key instanceof CelError) return key;
      const value = entry.value(frame);
      if (value instanceof CelError) return value;
      if (!entry.optional) map.set(key, value);
      else if (!(value instanceof Optional)) {
        return new CelError(
          `cannot initialize optional entry '${display(key)}' from non-optional value ${display(value)}`,
        );
      } else if (value.value !== undefined) map.set(key, value.value);
    }
    return map;
  };
}

export function messageConstructor(
  message: MessageType,
  fields: readonly (PlannedItem & { readonly name: string })[],
): Evaluate {
  return (frame) => {
    frame.charge(MESSAGE_COST);
    frame.spendOnItems(fields.length * 4);
    const values = new Map<string, Value>();
    for (const field of fields) {
      const value = field.value(frame);
      if (value instanceof CelError) return value;
      if (!field.optional) values.set(field.name, value);
      else if (!(value instanceof Optional)) {
        return new CelError(
          `cannot initialize optional entry '${field.name}' from non-optional value ${display(value)}`,
        );
      } else if (value.value === undefined) values.delete(field.name);
      else values.set(field.name, value.value);
    }
    return message.create(values);
  };
}

/** The step of `map` and `filter`. Nothing else can see their accumulator, so it grows in place. */
export function accumulation(soFar: Evaluate, more: Evaluate): Evaluate {
  return (frame) => {
    const list = soFar(frame);
    const added = more(frame);
    frame.charge(1);
    if (!(list instanceof ArrayList)) return list;
    if (!(added instanceof ArrayList)) return added;
    list.items.push(...added.items);
    return list;
  };
}
