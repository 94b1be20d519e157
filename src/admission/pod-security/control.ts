// What the controls of the Pod Security Standards are written with.
import type { Container, PodSecurityContext, PodSpec, SecurityContext } from '#catalog/types/core.v1.ts';

export interface Subject {
  readonly annotations: Readonly<Record<string, string>>;
  readonly spec: PodSpec;
  readonly containers: readonly Container[];
  /** Of the standard: 25 for `v1.25`. */
  readonly minor: number;
}

export interface Violation {
  readonly reason: string;
  readonly detail: string;
}

export type Control = (pod: Subject) => Violation | undefined;

/** Who breaks a rule, such as `pod and container "a"`, and with which values. */
export interface Forbidden {
  readonly who: string;
  readonly verbEnding: string;
  /** Sorted, and each once. */
  readonly values: string[];
}

export const quoted = (items: readonly string[]): string => items.map((item) => `"${item}"`).join(', ');

export const counted = (noun: string, items: readonly unknown[]): string => (items.length === 1 ? noun : `${noun}s`);

export const listed = (noun: string, items: readonly string[]): string => `${counted(noun, items)} ${quoted(items)}`;

/** What is wrong with one thing: nothing, the thing as a whole (`true`), or some of its values. */
type Finding = boolean | undefined | readonly string[];

const isBad = (finding: Finding): boolean => (typeof finding === 'object' ? finding.length > 0 : finding === true);

export function offenceAmong<T extends { name: string }>(
  noun: string,
  items: readonly T[],
  inspect: (item: T) => Finding,
  ofPod?: Finding,
): Forbidden | undefined {
  const findings = items.map(inspect);
  const names = items.filter((_, at) => isBad(findings[at])).map(({ name }) => name);
  const culprits = [isBad(ofPod) && 'pod', names.length > 0 && listed(noun, names)].filter(Boolean);
  if (culprits.length === 0) return undefined;
  const values = [ofPod, ...findings].flatMap((finding) => (typeof finding === 'object' ? finding : []));
  return {
    who: culprits.join(' and '),
    verbEnding: names.length === 1 ? 's' : '',
    values: [...new Set(values)].sort(),
  };
}

export const inContainers = (
  { containers }: Subject,
  inspect: (context: SecurityContext) => Finding,
): Forbidden | undefined =>
  offenceAmong('container', containers, ({ securityContext = {} }) => inspect(securityContext));

/** For a setting that both the pod and its containers have. */
export const inPodOrContainers = (
  { spec, containers }: Subject,
  inspect: (context: SecurityContext | PodSecurityContext) => Finding,
): Forbidden | undefined =>
  offenceAmong(
    'container',
    containers,
    ({ securityContext = {} }) => inspect(securityContext),
    inspect(spec.securityContext ?? {}),
  );

export const outside = (allowed: readonly string[], values: readonly (string | undefined)[] = []): string[] =>
  values.filter((value): value is string => value !== undefined && !allowed.includes(value));

export const violation = (
  reason: string,
  offence: Forbidden | undefined,
  detail: (offence: Forbidden) => string,
): Violation | undefined => offence && { reason, detail: `${offence.who} ${detail(offence)}` };
