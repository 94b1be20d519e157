import { expect, test } from 'vitest';
import { Catalog, RELEASES } from './catalog.ts';
import { chooseGates, gateFacts, INERT_GATES } from './feature-gates.ts';
import { rowOf } from './features.ts';

const choose = (release, given) =>
  Object.fromEntries(chooseGates(new Catalog(release), new Map(Object.entries(given))));

test.each([
  [
    '1.34',
    { SidecarContainers: false },
    'cannot set feature gate SidecarContainers to false, feature is locked to true',
  ],
  ['1.34', { KubeletTracing: false }, 'feature is locked to true'],
  ['1.34', { PodHostIPs: true }, 'unrecognized feature gate "PodHostIPs"'],
  ['1.34', { AllAlpha: true }, 'does not have the behaviour of CBOR'],
  [
    '1.36',
    { ResourceHealthStatus: false },
    'ResourceHealthStatusMessage is enabled, but depends on features that are disabled: [ResourceHealthStatus]',
  ],
  ['1.33', { AuthorizeWithSelectors: false }, 'AuthorizeNodeWithSelectors feature requires AuthorizeWithSelectors'],
  ['1.30', { ServiceAccountTokenNodeBinding: true, ServiceAccountTokenNodeBindingValidation: false }, 'requires'],
])('%s refuses %j', (release, given, why) => {
  expect(() => choose(release, given)).toThrow(why);
});

test.each([
  ['1.34', { SidecarContainers: true }],
  ['1.32', { SidecarContainers: false }],
  ['1.32', { KubeletTracing: false }],
  ['1.29', { ServiceAccountTokenNodeBinding: true }],
])('%s takes %j', (release, given) => {
  expect(choose(release, given)).toEqual(given);
});

test('a stage sets its gates, but for those that are named', () => {
  for (const given of [
    { AllBeta: false, WatchList: true },
    { WatchList: true, AllBeta: false },
  ]) {
    const chosen = choose('1.34', given);
    expect(chosen).toMatchObject({ WatchList: true, JobManagedBy: false });
    expect(chosen).not.toHaveProperty('SidecarContainers');
    expect(chosen).not.toHaveProperty('EnvFiles');
  }
  expect(choose('1.34', { AllAlpha: false, EnvFiles: true })).toMatchObject({ EnvFiles: true, HPAScaleToZero: false });
});

test.each(RELEASES)('each gate of %s is known, and has one stage', (release) => {
  const { alpha, beta, locked, needs = {} } = gateFacts(release);
  const listed = [...alpha, ...beta, ...locked];
  expect(
    [...listed, ...Object.entries(needs).flat(2)].filter((gate) => !(gate in new Catalog(release).release.features)),
  ).toEqual([]);
  expect(new Set(listed).size).toBe(listed.length);
  expect(INERT_GATES.filter((gate) => rowOf(gate))).toEqual([]);
});
