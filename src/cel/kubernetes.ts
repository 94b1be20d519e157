import type { Features } from '../releases/features.ts';
import { Environment } from './environment.ts';
import { calendar } from './library/calendar.ts';
import { twoVariableComprehensions } from './library/comprehensions.ts';
import { conversions } from './library/conversions.ts';
import { listExtensions } from './library/list-extensions.ts';
import { inclusion, lists, sets } from './library/lists.ts';
import { namedFormats } from './library/named-formats.ts';
import { network } from './library/network.ts';
import { operators } from './library/operators.ts';
import { optionals } from './library/optionals.ts';
import { quantities } from './library/quantity.ts';
import { regex } from './library/regex.ts';
import { semver } from './library/semver.ts';
import { stringFormat } from './library/string-format.ts';
import { strings } from './library/strings.ts';
import { urls } from './library/url.ts';

export interface KubernetesEnvironments {
  /** For expressions that are being written. It lacks what the previous release could not run after a rollback. */
  readonly forNew: Environment;
  /** For expressions that are already stored, or that an update leaves unchanged. */
  readonly forStored: Environment;
}

/** CEL as a release with these `features` offers it, or with every library of the default release. Make them once for a server, on first use. */
export function kubernetesEnvironments(
  features?: Features,
  onCompiled?: (seconds: number) => void,
): KubernetesEnvironments {
  const isRevised = features?.has('CelRevised') ?? false;
  const libraries = [
    [undefined, operators(), conversions(isRevised), calendar(), strings(isRevised), regex(isRevised), lists(), urls()],
    ['CelOptionals', optionals(), quantities()],
    ['CelSets', stringFormat(), sets()],
    ['CelNetwork', network()],
    ['CelFormats', namedFormats()],
    ['CelTwoVariables', twoVariableComprehensions()],
    ['CelSemver', semver()],
  ] as const;
  const those = (areNew: boolean) =>
    libraries.flatMap(([feature, ...rest]) => (areNew === (!feature || (features?.has(feature) ?? true)) ? rest : []));
  const extensions = listExtensions(isRevised);
  const onlyStored = features?.has('CelStoredIncludes') ? [inclusion()] : [];
  return {
    forNew: new Environment(
      [...those(true), ...(features?.has('CelListExtensions') ? [extensions] : [])],
      isRevised,
      onCompiled,
    ),
    forStored: new Environment([...those(true), ...those(false), extensions, ...onlyStored], isRevised, onCompiled),
  };
}
