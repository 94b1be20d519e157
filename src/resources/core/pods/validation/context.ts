import type { PodSpec, Volume } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../../contracts/environment.ts';
import type { Format } from '../../../../machinery/validation/formats.ts';

/** Rules that came after objects were already stored. One that the old object breaks is not applied. */
export interface Leniency {
  readonly affinityValues?: boolean;
  readonly devicesWithUserNamespace?: boolean;
  readonly emptyImageReference?: boolean;
  readonly envFiles?: boolean;
  readonly hostIPsField?: boolean;
  readonly hostNetworkWithUserNamespace?: boolean;
  readonly hostSysctls?: boolean;
  readonly initContainerRestartsOnResize?: boolean;
  readonly nodeAffinityValues?: boolean;
  /** Absent where the release does not know these operators. */
  readonly numericTolerations?: boolean;
  readonly partialHugePages?: boolean;
  readonly relaxedEnvNames?: boolean;
  readonly relaxedSearches?: boolean;
  readonly restartOfAllContainers?: boolean;
  readonly seLinuxMountOption?: boolean;
  readonly spreadLabelKeys?: boolean;
  readonly spreadSelectors?: boolean;
  readonly sysAdminWithoutEscalation?: boolean;
  readonly tokenPaths?: boolean;
  readonly zeroSleep?: boolean;
}

/** What the check of one part of a spec needs to know of the rest. */
export interface PodContext {
  readonly env: Environment;
  readonly spec: PodSpec;
  /** Absent for a template. */
  readonly podName: string | undefined;
  readonly allow: Leniency;
  /** The valid ones, once the volumes have been checked. */
  readonly volumes: Map<string, Volume>;
  /** Of name servers and host aliases. */
  readonly ip: Format;
  readonly claimNames: ReadonlySet<string>;
}
