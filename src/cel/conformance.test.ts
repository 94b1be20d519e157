import { tests as conformance } from '@bufbuild/cel-spec/testdata/conformance.js';
import { describe, expect, it } from 'vitest';
import { kubernetesEnvironments } from './kubernetes.ts';
import { BOOL, BYTES, DOUBLE, DYN, INT, NULL, STRING } from './types.ts';
import { ArrayList, HashMap, listOf, mapOf } from './values/collections.ts';
import { TypeValue, UINT, Uint } from './values/value.ts';

const environment = kubernetesEnvironments().forStored;

/** Features of CEL that Kubernetes does not offer, by their suite. */
const NOT_OFFERED = [
  'bindings_ext',
  'block_ext',
  'dynamic',
  'encoders_ext',
  'enums',
  'math_ext',
  'proto2',
  'proto2_ext',
  'proto3',
  'wrappers',
];
const NEEDS_MESSAGES = /TestAllTypes|google\.protobuf\.(?!Timestamp\b(?!\{)|Duration\b(?!\{))/;

/** Cases in which Kubernetes' version of cel-go departs from the specification, and we with it. */
const DEPARTURES = [
  // Names in backquotes are not enabled.
  /quoted_map_fields/,
  // Map literals take any key, and the same key twice.
  /map_key_(float|null)$|map_value_repeat_key/,
  // An optional field of what is no map is absent.
  /map_null_entry_no_such_key|map_present_key_invalid_field/,
  // A search from beyond the end finds nothing.
  /indexof_out_of_range/,
  // `format` is of version 2 of the strings library, and the specification describes version 4.
  /^string_ext\/format\/.*(scientific|infinity|NaN support for decimal|(list|map) support|for (lists|maps))/,
];

function toValue(json) {
  const [[kind, value]] = Object.entries(json);
  const convert = {
    nullValue: () => null,
    boolValue: () => value,
    stringValue: () => value,
    int64Value: () => BigInt(value),
    uint64Value: () => new Uint(BigInt(value)),
    doubleValue: () => Number(value),
    bytesValue: () => Buffer.from(value, 'base64'),
    typeValue: () => new TypeValue(value),
    listValue: () => new ArrayList((value.values ?? []).map(toValue)),
    mapValue: () => new HashMap((value.entries ?? []).map((entry) => [toValue(entry.key), toValue(entry.value)])),
  };
  return convert[kind]();
}

function toType(json) {
  if (json.listType) return listOf(toType(json.listType.elemType));
  if (json.mapType) return mapOf(toType(json.mapType.keyType), toType(json.mapType.valueType));
  if ('null' in json) return NULL;
  return { BOOL, BYTES, DOUBLE, STRING, INT64: INT, UINT64: UINT }[json.primitive] ?? DYN;
}

function comparable(value) {
  if (value instanceof ArrayList) return value.items.map(comparable);
  if (value instanceof HashMap) return new Map(value.keys().map((key) => [key, comparable(value.get(key))]));
  return value instanceof Uint8Array ? { bytes: [...value] } : value;
}

function* cases(suite, path) {
  for (const { original } of suite.tests ?? []) yield { ...original, path: [...path, original.name] };
  for (const inner of suite.suites ?? []) yield* cases(inner, [...path, inner.name]);
}

function applies({ path, expr, container, typeEnv = [], bindings, value }) {
  if (NOT_OFFERED.includes(path[0]) || DEPARTURES.some((pattern) => pattern.test(path.join('/')))) return false;
  const usesObjects = /objectValue|messageType|abstractType|wrapper|"function"/.test(
    JSON.stringify([bindings, value, typeEnv]),
  );
  return !container && !usesObjects && !NEEDS_MESSAGES.test(expr);
}

function verify({ expr, typeEnv = [], bindings = {}, value, typedResult, evalError, checkOnly, disableCheck }) {
  const variables = Object.fromEntries([
    ...Object.keys(bindings).map((name) => [name, DYN]),
    ...typeEnv.map(({ name, ident }) => [name, toType(ident.type)]),
  ]);
  const program = environment.compile(expr, variables, { lenientLiterals: true });
  // Kubernetes always checks an expression and works out its constants, so some cases end here, with the syntax proved.
  if (!program.ok && (evalError || disableCheck)) return expect(program.error).not.toMatch(/Syntax error/);
  expect(program.error).toBeUndefined();
  if (checkOnly) return;
  const outcome = program.run(
    Object.fromEntries(Object.entries(bindings).map(([name, bound]) => [name, toValue(bound.value)])),
  );
  if (evalError) return expect(outcome.ok).toBe(false);
  expect(outcome.error).toBeUndefined();
  expect(comparable(outcome.value)).toEqual(comparable(toValue(value ?? typedResult?.result ?? { boolValue: true })));
}

describe('the conformance suite of CEL', () => {
  for (const example of [...cases(conformance, [])].filter(applies)) it(example.path.join('/'), () => verify(example));
});
