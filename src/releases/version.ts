import { createRequire } from 'node:module';
import type { Catalog } from './catalog.ts';

export const keelsonVersion = (): string => (createRequire(import.meta.url)('#package') as { version: string }).version;

export const gitVersionOf = (catalog: Catalog): string => `v${catalog.release.version}+keelson`;

/** `/version`. Clients expect every field, those about Go included. */
export function versionInfo(catalog: Catalog): Record<string, string> {
  const [major = '', minor = ''] = catalog.release.version.split('.');
  return {
    major,
    minor,
    ...(catalog.features.has('EmulatedVersionInfo') && {
      emulationMajor: major,
      emulationMinor: minor,
      minCompatibilityMajor: major,
      minCompatibilityMinor: String(Number(minor) - 1),
    }),
    gitVersion: gitVersionOf(catalog),
    gitCommit: '',
    gitTreeState: '',
    buildDate: '',
    goVersion: '',
    compiler: `keelson ${keelsonVersion()} on node ${process.versions.node}`,
    platform: `${process.platform}/${process.arch === 'x64' ? 'amd64' : process.arch}`,
  };
}
