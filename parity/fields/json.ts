// Helpers for JSON values. A path is an array of keys and indexes.

export const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

export const formatPath = (path) =>
  path
    .map((step) =>
      typeof step === 'number' ? `[${step}]` : /^[\w$-]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`,
    )
    .join('')
    .replace(/^\./, '');

export function abbreviate(value, limit = 160) {
  const text = JSON.stringify(value) ?? '(absent)';
  return text.length > limit ? `${text.slice(0, limit)}… (${text.length} characters)` : text;
}

/** A copy of `root` in which the value at `path` is `edit(value)`, or is gone if that is undefined. */
export function editAt(root, [step, ...rest], edit) {
  if (step === undefined) return edit(root);
  const child = editAt(root[step], rest, edit);
  if (!Array.isArray(root)) return { ...root, [step]: child };
  return child === undefined ? root.toSpliced(step, 1) : root.with(step, child);
}

/** {path, left, right} for the first place where the two differ, ignoring key order; otherwise undefined. */
export function firstDifference(left, right, path = []) {
  let steps: Iterable<string | number>;
  if (Array.isArray(left) && Array.isArray(right)) steps = (left.length > right.length ? left : right).keys();
  else if (isObject(left) && isObject(right)) steps = keysToCompare(left, right);
  else return left === right ? undefined : { path, left, right };

  for (const step of steps) {
    const difference = firstDifference(left[step], right[step], [...path, step]);
    if (difference) return difference;
  }
}

/** Metadata goes last: a difference in managedFields is usually the echo of one elsewhere. */
function keysToCompare(left, right) {
  const keys = new Set([...Object.keys(left), ...Object.keys(right)]);
  for (const late of ['metadata', 'managedFields']) if (keys.delete(late)) keys.add(late);
  return keys;
}
