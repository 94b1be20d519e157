import type { Features } from '../releases/features.ts';
import { Environment } from './environment.ts';
import { calendar } from './library/calendar.ts';
import { twoVariableComprehensions } from './library/comprehensions.ts';
import { conversions } from './library/conversions.ts';
import { listExtensions } from './library/list-extensions.ts';
import { lists, sets } from './library/lists.ts';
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

/** CEL as Kubernetes 1.34 offers it, or as a release with these `features` does. Make them once for a server, on first use. */
export function kubernetesEnvironments(features?: Features): KubernetesEnvironments {
  const language = [operators(), conversions(), calendar(), optionals(), twoVariableComprehensions()];
  const general = [strings(), stringFormat(), regex(), lists(), sets()];
  const kubernetes = [urls(), network(), quantities(), namedFormats(), semver()];
  const forNew = new Environment([...language, ...general, ...kubernetes]);
  const forStored = forNew.extend(listExtensions());
  if (!features || features.has('CelLibraries')) return { forNew, forStored };
  const first = [operators(), conversions(), calendar(), strings(), regex(), lists(), urls()];
  return { forNew: new Environment(first), forStored };
}
