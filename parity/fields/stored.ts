// What one server holds for a sample, and how an update of it is spelled for each server.
import { isObject } from './json.ts';
import { chosenValues, normalise } from './normalise.ts';

/** Remembers `object`, which a server made of `sample`. Undefined if it is not an object with metadata. */
export function remember(object, sample) {
  if (!isObject(object?.metadata)) return undefined;
  const stored = { object, chosen: chosenValues(object, sample.object, 'stored') };
  return { ...stored, masked: normalise({ body: object }, sample.object, stored).body };
}

/** The reference's object without managedFields, with `replace(path, placeholder, value)` for each value that it chose. */
function replaceChosen({ object, masked }, replace) {
  function walk(value, maskedValue, path) {
    if (Array.isArray(value)) return value.map((item, index) => walk(item, maskedValue[index], [...path, index]));
    if (isObject(value))
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, walk(item, maskedValue[key], [...path, key])]),
      );
    return value === maskedValue ? value : replace(path, maskedValue, value);
  }
  const { managedFields, ...metadata } = object.metadata;
  return walk({ ...object, metadata }, masked, []);
}

const valueAt = (root, path) => path.reduce((value, step) => value?.[step], root);

/**
 * Three spellings of the reference's stored object: as it is; with keelson's own uid, version,
 * allocations and times; and with fixed stand-ins for those, from which mutations are derived.
 */
export function updateBases(reference, keelson) {
  const keelsonsOwn = (path, placeholder, value) =>
    valueAt(keelson?.masked, path) === placeholder ? valueAt(keelson.object, path) : value;
  return {
    reference: replaceChosen(reference, (_path, _placeholder, value) => value),
    keelson: replaceChosen(reference, keelsonsOwn),
    neutral: replaceChosen(reference, (_path, _placeholder, value) => (typeof value === 'number' ? 30060 : 'chosen')),
  };
}
