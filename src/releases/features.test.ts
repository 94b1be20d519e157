import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../test/support/server.ts';
import { Catalog, CURRENT_RELEASE, NEWEST_RELEASE, RELEASES } from './catalog.ts';
import { featuresOf } from './features.ts';

const current = new Catalog();

test('a release that has no rows of its own has all that the one before it had', () => {
  expect(featuresOf('1.100', {})).toEqual(new Catalog(NEWEST_RELEASE).features);
  expect(current.features).not.toEqual(new Catalog('1.28').features);
});

test('a gate that is gone from the catalog keeps its last value', () => {
  expect(current.release.features).not.toHaveProperty('PodHostIPs');
  expect(current.features.has('PodHostIPs')).toBe(true);
  const { SidecarContainers: _on, HPAScaleToZero: _off, ...others } = current.release.features;
  expect(featuresOf(CURRENT_RELEASE, others)).toEqual(current.features);
});

test('a release can take a feature back', () => {
  const releases = ['1.31', '1.32', '1.33', '1.34'] as const;
  expect(releases.map((release) => featuresOf(release, {}).has('WatchList'))).toEqual([false, true, false, true]);
});

test.each(RELEASES)('a catalog of %s whose gates disagree with the table is refused', (release) => {
  const { features } = new Catalog(release).release;
  expect(() => featuresOf(release, { ...features, ContainerStopSignals: true })).toThrow(
    `ContainerStopSignals is on in the catalog of ${release}, but not in the table of features`,
  );
  expect(() => featuresOf(release, { ...features, PodDeletionCost: false })).toThrow('PodDeletionCost is off');
});

test('a misspelt feature does not compile', async () => {
  const file = join(scratchFolder(), 'use.mts');
  const lines = [
    `import type { Features } from ${JSON.stringify(resolve('src/releases/features.ts'))};`,
    'declare const features: Features;',
    "features.has('SidecarContainers');",
    "features.has('SideCarContainers');",
  ];
  writeFileSync(file, lines.join('\n'));
  const flags = ['--ignoreConfig', '--noEmit', '--allowImportingTsExtensions', '--lib', 'es2023', '--pretty', 'false'];
  const { stdout } = await promisify(execFile)(process.execPath, [
    'node_modules/typescript/bin/tsc',
    ...flags,
    file,
  ]).catch((error) => error);
  expect(stdout.match(/\(\d+,\d+\): error TS\d+/g)).toEqual(['(4,14): error TS2345']);
});
