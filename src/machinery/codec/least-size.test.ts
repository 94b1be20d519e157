import { expect, test } from 'vitest';
import { Catalog } from '../../releases/catalog.ts';
import { finish } from '../steps/steps.ts';
import { decodeValue } from './decode.ts';
import { encodeJson } from './encode-json.ts';
import { encodeAsField } from './encode-protobuf.ts';
import { leastSize } from './least-size.ts';

const many = (item) => Array(500).fill(item);

test.each([
  ['core.v1.PodSpec', { containers: many({ name: 'c', ports: [{}], env: [{ value: 'long'.repeat(9) }] }) }],
  ['core.v1.LoadBalancerStatus', { ingress: many({}) }],
  ['apiextensions.v1.JSONSchemaProps', { allOf: many({}) }],
])('a %s takes no less in either encoding, so what can be stored is never refused', (type, given) => {
  const schema = new Catalog().struct(type);
  const value = decodeValue(schema, given);
  const smaller = Math.min(encodeJson(schema, value).length, encodeAsField(1, schema, value).length);
  expect(finish(leastSize(schema, value))).toBeLessThanOrEqual(smaller);
  expect(finish(leastSize(schema, value))).toBeGreaterThan(smaller / 2);
});
