// What a delete does to an object: grace periods, finalizers and propagation.
import type { DeleteOptions, ObjectMeta } from '#catalog/types/meta.v1.ts';
import type { Int64 } from '../../machinery/json/value.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { formatTime, now } from '../../machinery/time.ts';
import { FOREGROUND_DELETION, ORPHAN } from '../../machinery/validation/metadata.ts';
import type { Deletion } from '../definition.ts';

/** `mark`: store the object as it now is. `markAndRemove`: watchers see that, and then it goes. */
export type Plan = 'leave' | 'mark' | 'markAndRemove' | 'remove';

/** The last moment that RFC 3339 can write. */
const END_OF_TIME_MS = 253402300799000;

const secondsAfter = (milliseconds: number, seconds: Int64): string =>
  formatTime(Math.min(milliseconds + Number(seconds) * 1000, END_OF_TIME_MS));

/** Changes `object` to what should be stored, and says what to do with it. */
export function planDeletion(rules: Deletion<KubeObject>, object: KubeObject, options: DeleteOptions): Plan {
  const { metadata } = object;
  if (rules.begin && !metadata.deletionTimestamp) {
    metadata.deletionTimestamp = now();
    choosePropagation(rules, metadata, options);
    rules.begin(object, options);
    return 'mark';
  }
  if (rules.isHeld?.(object)) return 'leave';

  const grace = grantGrace(rules, object, options.gracePeriodSeconds);
  if (grace === 'unchanged') return 'leave';
  choosePropagation(rules, metadata, options);
  if (grace === 'granted')
    return metadata.finalizers?.length || metadata.deletionGracePeriodSeconds ? 'mark' : 'markAndRemove';
  if (!metadata.finalizers?.length) return 'remove';
  markAt(
    metadata,
    metadata.deletionTimestamp && metadata.deletionTimestamp < now() ? metadata.deletionTimestamp : now(),
    0,
  );
  return 'mark';
}

function markAt(metadata: ObjectMeta, time: string, seconds: Int64): void {
  if (!metadata.deletionTimestamp && metadata.generation) metadata.generation = Number(metadata.generation) + 1;
  metadata.deletionTimestamp = time;
  metadata.deletionGracePeriodSeconds = seconds;
}

/** A later delete can only shorten the period, counted from the first. */
function grantGrace(
  { gracePeriod }: Deletion<KubeObject>,
  object: KubeObject,
  given: Int64 | undefined,
): 'none' | 'granted' | 'unchanged' {
  const { metadata } = object;
  const { deletionTimestamp, deletionGracePeriodSeconds: current } = metadata;
  const asked = given !== undefined && given < 0 ? 1 : given;
  if (!gracePeriod || (deletionTimestamp && !current)) return 'none';
  if (!deletionTimestamp || !current) {
    const seconds = gracePeriod(object, asked);
    markAt(metadata, secondsAfter(Date.now(), seconds), seconds);
    return 'granted';
  }
  if (asked === undefined || asked >= current) return 'unchanged';
  const time = secondsAfter(Date.parse(deletionTimestamp), Number(asked) - Number(current));
  if (Date.parse(time) >= Date.now()) markAt(metadata, time, asked);
  else markAt(metadata, now(), asked === 0 ? 0 : 1);
  return 'granted';
}

/** The garbage collector learns the policy from a finalizer. The request decides, then the object, then the kind. */
function choosePropagation(
  { dependents }: Deletion<KubeObject>,
  metadata: ObjectMeta,
  { orphanDependents, propagationPolicy }: DeleteOptions,
): void {
  const isPolicy = (finalizer: string): boolean => finalizer === ORPHAN || finalizer === FOREGROUND_DELETION;
  const had = metadata.finalizers?.find(isPolicy);
  const policy = orphanDependents === undefined ? propagationPolicy : orphanDependents ? 'Orphan' : 'Background';
  let wanted = had ?? (dependents === 'orphan' ? ORPHAN : undefined);
  if (policy) wanted = policy === 'Orphan' ? ORPHAN : policy === 'Foreground' ? FOREGROUND_DELETION : undefined;
  if (dependents === 'unsupported') wanted = undefined;
  if (wanted === had) return;
  const finalizers = [...(metadata.finalizers ?? []).filter((each) => !isPolicy(each)), ...(wanted ? [wanted] : [])];
  metadata.finalizers = finalizers.length > 0 ? finalizers : undefined;
}
