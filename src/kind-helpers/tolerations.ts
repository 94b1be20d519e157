import type { Toleration } from '#catalog/types/core.v1.ts';

/** Which taints it tolerates. */
const scopeOf = ({ key = '', effect = '', operator, value = '' }: Toleration): string =>
  JSON.stringify([key, effect, operator === 'Exists' ? null : [operator, value]]);

const durationOf = ({ effect, tolerationSeconds }: Toleration): number | bigint =>
  effect === 'NoExecute' ? (tolerationSeconds ?? Infinity) : Infinity;

/** Every scope that includes this toleration's own. */
function scopesAround(toleration: Toleration): string[] {
  const { key, operator, value } = toleration;
  const wider: Toleration[] = [{ key, operator: 'Exists' }, { operator: 'Exists' }];
  if (operator === 'Equal') wider.push({ key, operator, value }, { key, value });
  return wider.flatMap((each) => [scopeOf(each), scopeOf({ ...each, effect: toleration.effect })]);
}

function longestByScope(tolerations: readonly Toleration[]): Map<string, Toleration> {
  const longest = new Map<string, Toleration>();
  for (const toleration of tolerations) {
    const other = longest.get(scopeOf(toleration));
    if (!other || durationOf(toleration) > durationOf(other)) longest.set(scopeOf(toleration), toleration);
  }
  return longest;
}

/** Leaves out each toleration that another makes needless. */
export function withoutNeedless(tolerations: readonly Toleration[]): Toleration[] {
  const longest = longestByScope(tolerations);
  return tolerations.filter((toleration) =>
    [scopeOf(toleration), ...scopesAround(toleration)].every((scope) => {
      const other = longest.get(scope) ?? toleration;
      return other === toleration || durationOf(other) < durationOf(toleration);
    }),
  );
}

/** Whether each of `wanted` tolerates no more, and no longer, than one of `allowed`. */
export function areWithin(wanted: readonly Toleration[], allowed: readonly Toleration[]): boolean {
  const longest = longestByScope(allowed);
  return wanted.every((toleration) =>
    [scopeOf(toleration), ...scopesAround(toleration)].some((scope) => {
      const other = longest.get(scope);
      return other !== undefined && durationOf(other) >= durationOf(toleration);
    }),
  );
}
