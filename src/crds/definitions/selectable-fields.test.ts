import { expect, test } from 'vitest';
import { definitionOf } from '../../../test/support/definition.ts';
import { kubernetesEnvironments } from '../../cel/index.ts';
import { Check } from '../../machinery/validation/check.ts';
import { OwnContext } from '../../registry/own-context.ts';
import { Catalog } from '../../releases/catalog.ts';
import { checkDefinition } from './check-spec.ts';

function selectingBy(names) {
  const schema = { properties: Object.fromEntries([...names].map((name) => [name, { type: 'string' }])) };
  const selectableFields = [...names].map((name) => ({ jsonPath: `.${name}` }));
  return { ...definitionOf('Hat', { schema, versions: [{ selectableFields }] }), status: { acceptedNames: {} } };
}

test.each([
  ['1.34', 'abcdefghi', true],
  ['1.35', 'abcdefghi', false],
  ['1.35', 'abcdefghj', true],
])('in %s, that nine stored fields become %s is too many: %s', async (release, names, isTooMany) => {
  const [check, catalog] = [Check.root(), new Catalog(release)];
  await checkDefinition(
    selectingBy(names),
    selectingBy('abcdefghi'),
    check,
    catalog,
    kubernetesEnvironments(),
    new OwnContext(),
  );
  expect(check.summary().includes('Too many: 9')).toBe(isTooMany);
});
