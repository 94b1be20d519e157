// Every behaviour that differs between releases. Code asks `features.has(name)`, and never compares versions.

import { KIND_ROWS } from './rows/kinds.ts';
import { NEWER_GROUP_ROWS } from './rows/newer-groups.ts';
import type { FeatureRow, Minor } from './rows/row.ts';
import { SERVER_ROWS } from './rows/server.ts';

export type { Minor };

export const FEATURES = { ...SERVER_ROWS, ...KIND_ROWS, ...NEWER_GROUP_ROWS };

export type Feature = keyof typeof FEATURES;
export type Features = ReadonlySet<Feature>;

export const rowOf = (name: string): FeatureRow | undefined =>
  Object.hasOwn(FEATURES, name) ? FEATURES[name as Feature] : undefined;

export const isAtLeast = (release: Minor, first: Minor | undefined): boolean =>
  first !== undefined && Number(release.slice(2)) >= Number(first.slice(2));

/**
 * What a release has. `defaults` are the gates in its catalog, and `chosen` those that its user has set.
 * Throws if the table and the catalog disagree, so that no gate changes its default unnoticed.
 */
export function featuresOf(
  release: Minor,
  defaults: Readonly<Record<string, boolean>>,
  chosen?: ReadonlyMap<string, boolean>,
): Features {
  const features = new Set<Feature>();
  for (const [name, { on, offIn }] of Object.entries(FEATURES) as [Feature, FeatureRow][]) {
    const isOn = isAtLeast(release, on) && !offIn?.includes(release);
    if (defaults[name] === !isOn)
      throw new Error(
        `${name} is ${isOn ? 'off' : 'on'} in the catalog of ${release}, but not in the table of features`,
      );
    if (chosen?.get(name) ?? isOn) features.add(name);
  }
  return features;
}
