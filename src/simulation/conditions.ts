// The lists of conditions in statuses.

interface Condition {
  readonly type: string;
  readonly status: string;
  readonly lastTransitionTime: string | null;
}

interface Status<C> {
  readonly conditions?: readonly C[];
}

export const conditionOf = <C extends Condition>({ conditions }: Status<C>, type: string): C | undefined =>
  conditions?.find((each) => each.type === type);

export const isTrue = (status: Status<Condition>, type: string): boolean =>
  conditionOf(status, type)?.status === 'True';

export const statusText = (holds: unknown): string => (holds ? 'True' : 'False');

/** Puts `next` in the place of the condition of its type, whose time of transition it keeps if its status is the same. */
export function setCondition<C extends Condition>(conditions: readonly C[] | undefined = [], next: C): C[] {
  const old = conditions.find(({ type }) => type === next.type);
  if (!old) return [...conditions, next];
  const kept = old.status === next.status ? { ...next, lastTransitionTime: old.lastTransitionTime } : next;
  return conditions.map((each) => (each === old ? kept : each));
}

export const withoutCondition = <C extends Condition>(conditions: readonly C[] | undefined, type: string): C[] =>
  conditions?.filter((each) => each.type !== type) ?? [];
