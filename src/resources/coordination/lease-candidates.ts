import type { LeaseCandidate } from '#catalog/types/coordination.v1beta1.ts';
import {
  compareSemanticVersions,
  parseSemanticVersion,
  type SemanticVersion,
  ZERO_VERSION,
} from '../../kind-helpers/semantic-version.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { configKey } from '../../machinery/validation/formats.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { checkStrategy, OLDEST_FIRST } from './leases.ts';

/** One that is absent or invalid counts as 0.0.0. */
function checkVersion(text: string | undefined, check: Check): SemanticVersion {
  const version = text ? parseSemanticVersion(text) : ZERO_VERSION;
  check.holds(version !== undefined, text, 'must be a valid semantic version');
  return version ?? ZERO_VERSION;
}

export const leaseCandidates: ResourceDefinition = defineResource<LeaseCandidate>(
  'coordination.k8s.io/v1beta1',
  'leasecandidates',
  {
    name: configKey,
    createOnUpdate: true,
    requiresVersion: true,
    anyFinalizer: true,
    validate({ spec }, root, old) {
      const check = root.at('spec');
      const { leaseName, binaryVersion, emulationVersion, strategy } = spec;
      check.at('leaseName').present(leaseName);
      const emulated = checkVersion(emulationVersion, check.at('emulationVersion'));
      check.at('binaryVersion').present(binaryVersion);
      const binary = checkVersion(binaryVersion, check.at('binaryVersion'));
      if (binaryVersion && emulationVersion && compareSemanticVersions(binary, emulated) < 0)
        check.at('binaryVersion').invalid(binaryVersion, 'must be greater than or equal to `emulationVersion`');
      if (strategy === OLDEST_FIRST && compareSemanticVersions(emulated, ZERO_VERSION) === 0)
        check.at('emulationVersion').required(`must be specified when \`strategy\` is '${OLDEST_FIRST}'`);
      if (check.at('strategy').present(strategy)) checkStrategy(strategy, check.at('strategy'));
      if (old) check.at('leaseName').immutable(leaseName, old.spec.leaseName);
    },
    columns: [
      nameColumn,
      textColumn('LeaseName', ({ spec }) => spec.leaseName),
      textColumn('BinaryVersion', ({ spec }) => spec.binaryVersion),
      textColumn('EmulationVersion', ({ spec }) => spec.emulationVersion),
      ageColumn,
    ],
  },
);
