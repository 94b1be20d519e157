// Which Pod Security Standard a namespace's labels ask for, in each mode.
import type { Format } from '../../machinery/validation/formats.ts';

export const MODES = ['enforce', 'audit', 'warn'] as const;
export type Mode = (typeof MODES)[number];

/** From the most lenient. */
const LEVELS = ['privileged', 'baseline', 'restricted'];

export interface Standard {
  readonly level: string;
  /** `latest`, or such as `v1.25`. */
  readonly version: string;
}

export type Policy = Readonly<Record<Mode, Standard>>;
type Labels = Readonly<Record<string, string>>;

export const LABEL_PREFIX = 'pod-security.kubernetes.io/';

export const levelFormat: Format = (text) => (LEVELS.includes(text) ? [] : [`must be one of ${LEVELS.join(', ')}`]);

export const versionFormat: Format = (text) =>
  /^(?:latest|v1\.(?:0|[1-9]\d{0,17}))$/.test(text) ? [] : ['must be "latest" or "v1.x"'];

export const isOpen = ({ level }: Standard): boolean => level === 'privileged';

export const isStricter = (left: Standard, right: Standard): boolean =>
  LEVELS.indexOf(left.level) > LEVELS.indexOf(right.level);

export const nameOf = ({ level, version }: Standard): string => `${level}:${version}`;

export const hasPolicyLabel = (labels: Labels | undefined): labels is Labels => {
  for (const key in labels) if (key.startsWith(LABEL_PREFIX)) return true;
  return false;
};

/** A level that cannot be read enforces the most, and warns of nothing. */
function standardOf(labels: Labels, mode: Mode, defaults: Policy): Standard {
  const level = labels[LABEL_PREFIX + mode] ?? defaults[mode].level;
  const version = labels[`${LABEL_PREFIX}${mode}-version`] ?? defaults[mode].version;
  return {
    level: LEVELS.includes(level) ? level : mode === 'enforce' ? 'restricted' : 'privileged',
    version: versionFormat(version).length === 0 ? version : 'latest',
  };
}

export function policyOf(labels: Labels | undefined, defaults: Policy): Policy {
  if (!hasPolicyLabel(labels)) return defaults;
  const enforce = standardOf(labels, 'enforce', defaults);
  let warn = standardOf(labels, 'warn', defaults);
  // So that whoever writes a Deployment hears that its pods will be refused.
  if (
    labels[`${LABEL_PREFIX}warn`] === undefined &&
    labels[`${LABEL_PREFIX}enforce`] === enforce.level &&
    isStricter(enforce, warn)
  )
    warn = labels[`${LABEL_PREFIX}warn-version`] === undefined ? enforce : { ...warn, level: enforce.level };
  return { enforce, audit: standardOf(labels, 'audit', defaults), warn };
}
