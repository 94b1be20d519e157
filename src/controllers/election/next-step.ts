// Decides the next step of an election from what is stored, so that any server can take it.
import type { Lease } from '#catalog/types/coordination.v1.ts';
import type { LeaseCandidate } from '#catalog/types/coordination.v1beta1.ts';
import { compareSemanticVersions, parseSemanticVersion, ZERO_VERSION } from '../../kind-helpers/semantic-version.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { compareText } from '../../machinery/text-order.ts';
import { formatMicroTime } from '../../machinery/time.ts';
import { OLDEST_FIRST } from '../../resources/coordination/leases.ts';

/** How long a candidate has to answer a ping. */
const ANSWER_MS = 5000;
const LEASE_SECONDS = 5;
export const CANDIDACY_MS = 30 * 60_000;

export interface ElectionStep {
  /** Candidates to ask whether they are still there. */
  readonly ping?: readonly LeaseCandidate[];
  /** The Lease's new spec. */
  readonly spec?: Lease['spec'];
}

const millisecondsOf = (time: string | null | undefined): number => (time ? Date.parse(time) : -Infinity);
const renewed = ({ spec }: LeaseCandidate): number => millisecondsOf(spec.renewTime);
const pinged = ({ spec }: LeaseCandidate): number => millisecondsOf(spec.pingTime);

export const microTime = (now: number): string => formatMicroTime(Math.floor(now / 1000), (now % 1000) * 1000);
export const hasLapsed = (candidate: LeaseCandidate, now: number): boolean => renewed(candidate) + CANDIDACY_MS < now;

/** Any other strategy outranks the built-in one. Two others cannot be reconciled. */
function strategyOf(candidates: readonly LeaseCandidate[]): string | undefined {
  const others = new Set(candidates.map(({ spec }) => spec.strategy).filter((each) => each !== OLDEST_FIRST));
  return others.size > 1 ? undefined : ([...others][0] ?? OLDEST_FIRST);
}

const compareVersions = (left = '', right = ''): number =>
  compareSemanticVersions(parseSemanticVersion(left) ?? ZERO_VERSION, parseSemanticVersion(right) ?? ZERO_VERSION);

const oldestOf = (candidates: readonly LeaseCandidate[]): string | undefined =>
  candidates.toSorted(
    (a, b) =>
      compareVersions(a.spec.emulationVersion, b.spec.emulationVersion) ||
      compareVersions(a.spec.binaryVersion, b.spec.binaryVersion) ||
      compareText(a.metadata.creationTimestamp ?? '', b.metadata.creationTimestamp ?? ''),
  )[0]?.metadata.name;

export function nextStep(all: readonly LeaseCandidate[], lease: Lease['spec'] | undefined, now: number): ElectionStep {
  const candidates = all.filter((each) => !hasLapsed(each, now));
  const { holderIdentity: holder, renewTime, leaseDurationSeconds = 0 } = lease ?? {};
  const isHeld = Boolean(holder) && millisecondsOf(renewTime) + leaseDurationSeconds * 1000 >= now;
  // Candidates only renew when they are asked, so an election is held before any of them lapses.
  const isDue = candidates.some((each) => renewed(each) + CANDIDACY_MS / 2 < now);
  if (isHeld && !isDue && (strategyOf(candidates) !== OLDEST_FIRST || oldestOf(candidates) === holder)) return {};

  const isRecent = (time: number): boolean => time + ANSWER_MS > now;
  const owesAnswer = (each: LeaseCandidate): boolean => renewed(each) < pinged(each);
  const ping = candidates.filter((each) => !owesAnswer(each) && !isRecent(renewed(each)));
  if (ping.length > 0) return { ping };
  if (candidates.some((each) => owesAnswer(each) && isRecent(pinged(each)))) return {};

  const present = candidates.filter((each) => isRecent(renewed(each)));
  const strategy = strategyOf(present);
  if (present.length === 0 || !strategy) return {};
  // Under another strategy, another controller chooses the holder.
  const chosen = strategy === OLDEST_FIRST ? oldestOf(present) : undefined;
  const spec = { ...lease, strategy };
  const isChanging = chosen !== undefined && chosen !== holder;
  if (isChanging && isHeld) spec.preferredHolder = chosen;
  else if (isChanging || !lease)
    Object.assign(spec, {
      holderIdentity: chosen,
      preferredHolder: undefined,
      acquireTime: undefined,
      renewTime: microTime(now),
      leaseDurationSeconds: LEASE_SECONDS,
    });
  return deepEqual(spec, lease) ? {} : { spec };
}
