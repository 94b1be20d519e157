import { expect, test } from 'vitest';
import { featuresOf } from '../releases/features.ts';
import { kubernetesEnvironments } from './kubernetes.ts';
import { STRING } from './types.ts';

const [earlier, later] = (['1.36', '1.37'] as const).map((release) => kubernetesEnvironments(featuresOf(release, {})));

test('1.37 runs `includes`, and takes it in no new expression', () => {
  const source = '[1, 2].includes(2) && !["a"].includes("b") && "a".includes("a") && !"ab".includes("a")';
  expect(later.forStored.compile(source).run()).toMatchObject({ value: true });
  expect([later.forNew.compile(source).ok, earlier.forStored.compile(source).ok]).toEqual([false, false]);
});

test('from 1.37 a prefix is charged by its own length', () => {
  const costIn = ({ forNew }) => forNew.compile('a.startsWith("b")', { a: STRING }).run({ a: 'a'.repeat(1000) }).cost;
  expect([costIn(earlier), costIn(later)]).toEqual([101, 2]);
});
