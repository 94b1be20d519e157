import { expect, it } from 'vitest';
import { parentEntries, scaleEntries } from './scale.ts';

const replicasPath = (apiVersion) => (apiVersion === 'a.io/v1' ? ['spec', 'size'] : undefined);
const entry = (manager, apiVersion, names, more) => ({
  manager,
  operation: 'Apply',
  apiVersion,
  fieldsType: 'FieldsV1',
  fieldsV1: { 'f:spec': Object.fromEntries(names.map((name) => [`f:${name}`, {}])) },
  ...more,
});
const parent = [entry('a', 'a.io/v1', ['size', 'image']), entry('b', 'a.io/v1', ['paused'])];

it('shows the owners of the replicas alone', () => {
  expect(scaleEntries(parent, replicasPath)).toEqual([entry('a', 'autoscaling/v1', ['replicas'])]);
});

it('leaves the parent as it is when the Scale kept its owners', () => {
  expect(parentEntries(parent, scaleEntries(parent, replicasPath), 'a.io/v1', replicasPath)).toEqual(parent);
});

it('hands the replicas to their new owner, and drops entries of versions that are gone', () => {
  const through = { operation: 'Update', subresource: 'scale' };
  const scale = [entry('c', 'autoscaling/v1', ['replicas'], { ...through, time: '2030-01-01T00:00:00Z' })];
  expect(parentEntries([...parent, entry('d', 'a.io/v0', ['size'])], scale, 'a.io/v1', replicasPath)).toEqual([
    entry('a', 'a.io/v1', ['image']),
    parent[1],
    entry('c', 'a.io/v1', ['size'], through),
  ]);
});
