import { expect, test } from 'vitest';
import { Catalog, RELEASES } from '../releases/catalog.ts';
import { mayHaveRunLater } from './downgrade.ts';

function asSeenBy(release, roles) {
  const byName = new Map(roles.map((role) => [role.metadata.name, role]));
  return mayHaveRunLater({ catalog: new Catalog(release), views: { of: () => byName } });
}
const rolesOf = (release) => new Catalog(release).bootstrap('clusterroles');

test.each(RELEASES.slice(1))('the default roles of %s give it away to every earlier release', (later) => {
  const earlier = RELEASES.slice(0, RELEASES.indexOf(later));
  expect(earlier.filter((release) => !asSeenBy(release, rolesOf(later)))).toEqual([]);
});

test('the default release knows its own roles, and trusts no store without any', () => {
  expect([asSeenBy('1.34', rolesOf('1.34')), asSeenBy('1.34', [])]).toEqual([false, true]);
});
