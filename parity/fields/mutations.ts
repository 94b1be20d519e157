// The ways to change one place in an object.
//
// `fits(site)` says where a mutation applies. `make(site, context)` returns {value} to put there,
// {key, value} to add a field, or {edit} to rearrange what is there.
import { isObject } from './json.ts';
import { plausibleValue } from './plausible.ts';
import { fieldId, resolve } from './schema.ts';

const isInner = ({ path }) => path.length > 0;
const isQuantity = ({ schema }) => Boolean(schema.name?.endsWith('.Quantity'));
const isString = ({ value }) => typeof value === 'string';
const isText = (site) => isString(site) && !isQuantity(site);
const isNumber = ({ value }) => typeof value === 'number';
const isAmount = (site) => isNumber(site) || isQuantity(site);
const isScalar = ({ value }) => typeof value !== 'object';
const isEnum = ({ schema }) => schema.enum?.length > 1;
const isList = ({ value }) => Array.isArray(value) && value.length > 0;
const isMap = ({ value, schema }) => isObject(value) && Boolean(schema.additionalProperties);

/** Fields of the schema that the value lacks. Status has a mutation of its own. */
const missingKeys = ({ path, value, schema }) =>
  isObject(value)
    ? Object.keys(schema.properties ?? {}).filter((key) => !(key in value) && (path.length > 0 || key !== 'status'))
    : [];

const constant = (value) => () => ({ value });
const oneOf =
  (choicesAt) =>
  (site, { random }) => ({ value: random.pick(choicesAt(site)) });

function otherValue(site, { examples, random }) {
  const { value, field } = site;
  if (typeof value === 'boolean') return { value: !value };
  const others = examples.get(field)?.filter((example) => example !== value) ?? [];
  if (others.length && random.chance(0.6)) return { value: random.pick(others) };
  if (isNumber(site)) return { value: value + random.pick([1, -1]) };
  return { value: /\d/.test(value) ? value.replace(/\d+/, (digits) => Number(digits) + 1) : `${value}x` };
}

function addField(site, context) {
  const key = context.random.pick(missingKeys(site));
  return {
    key,
    value: plausibleValue(context, resolve(context.schemas, site.schema.properties[key]), fieldId(site.schema, key)),
  };
}

function addEntry({ schema, field }, context) {
  const key = context.random.pick([
    'extra',
    'fields.test/extra',
    'kubernetes.io/extra',
    'bad key!',
    'a/b/c',
    '',
    'k'.repeat(64),
  ]);
  return {
    key,
    value: plausibleValue(context, resolve(context.schemas, schema.additionalProperties), `${field}.${key}`),
  };
}

function addItem({ schema, field }, context) {
  const item = plausibleValue(context, resolve(context.schemas, schema.items), `${field}[]`);
  return { edit: (items) => [...items, item], detail: item };
}

function wrongTypes({ value }) {
  if (Array.isArray(value)) return ['text', {}];
  if (isObject(value)) return ['text', []];
  return typeof value === 'string' ? [7, true, [value]] : [String(value), 1.5, {}];
}

export const mutations = [
  { name: 'drop', weight: 12, fits: isInner, make: constant(undefined) },
  { name: 'null', weight: 3, fits: isInner, make: constant(null) },
  { name: 'wrong type', weight: 2, fits: isInner, make: oneOf(wrongTypes) },
  { name: 'empty string', weight: 7, fits: isString, make: constant('') },
  {
    name: 'invalid characters',
    weight: 8,
    fits: isString,
    make: oneOf(({ value }) => [`${value}_!`, `-${value}`, `${value} `, `${value}/../x`, `${value}%é`, `${value}.`]),
  },
  {
    name: 'upper case',
    weight: 4,
    fits: (site) => isString(site) && /[a-z]/.test(site.value),
    make: ({ value }) => ({ value: value.toUpperCase() }),
  },
  {
    name: 'overlong',
    weight: 5,
    fits: isText,
    make: oneOf(({ value }) => [64, 254, 1100].map((length) => value.padEnd(Math.max(length, value.length + 4), 'a'))),
  },
  { name: 'negative', weight: 5, fits: isAmount, make: (site) => ({ value: isQuantity(site) ? '-1' : -1 }) },
  { name: 'zero', weight: 4, fits: isAmount, make: (site) => ({ value: isQuantity(site) ? '0' : 0 }) },
  {
    name: 'huge',
    weight: 4,
    fits: isAmount,
    make: oneOf((site) =>
      isQuantity(site) ? ['7Ei', '100E'] : [101, 65536, 2 ** 31 - 1, 2 ** 31, Number.MAX_SAFE_INTEGER],
    ),
  },
  {
    name: 'non-canonical quantity',
    weight: 3,
    fits: isQuantity,
    make: oneOf(() => ['0.5', '1000m', '1024Mi', '1.5Gi', '2e3', '+1', '0.0001', '1000000', 2, 0.25]),
  },
  { name: 'wrong enum', weight: 3, fits: isEnum, make: oneOf(({ value }) => ['Bogus', String(value).toLowerCase()]) },
  {
    name: 'other enum',
    weight: 7,
    fits: isEnum,
    make: oneOf(({ value, schema }) => schema.enum.filter((each) => each !== value)),
  },
  {
    name: 'other value',
    weight: 7,
    updateWeight: 25,
    fits: (site) => isScalar(site) && !isEnum(site),
    make: otherValue,
  },
  {
    name: 'empty list or map',
    weight: 5,
    fits: (site) => isInner(site) && (isList(site) || isObject(site.value)),
    make: (site) => ({ value: isList(site) ? [] : {} }),
  },
  { name: 'duplicate first item', weight: 5, fits: isList, make: () => ({ edit: (items) => [...items, items[0]] }) },
  {
    name: 'reverse list',
    weight: 1,
    fits: (site) => isList(site) && site.value.length > 1,
    make: () => ({ edit: (items) => items.toReversed() }),
  },
  { name: 'add item', weight: 3, fits: isList, make: addItem },
  { name: 'add map entry', weight: 3, fits: isMap, make: addEntry },
  {
    name: 'unknown field',
    weight: 2,
    fits: ({ value, schema }) => isObject(value) && Boolean(schema.properties),
    make: () => ({ key: 'noSuchField', value: 'text' }),
  },
  { name: 'add field', weight: 14, fits: (site) => missingKeys(site).length > 0, make: addField },
];
