import { type StatusError, unclassified } from '../errors/status-error.ts';
import { getOwn, isObject, type Json, type JsonObject } from '../json/value.ts';
import { rejected } from './errors.ts';
import { goType, goValue } from './go-format.ts';

/** How a strategic merge patch identifies and orders the items of a list. */

export const PATCH_DIRECTIVE = '$patch';

/** Two items are the same item if their identities are `===`. */
type Identity = Json;

export const directiveOf = (item: Json): Json | undefined => (isObject(item) ? item[PATCH_DIRECTIVE] : undefined);

export function wrongType(expected: Json, actual: Json): StatusError {
  const received = actual === null ? '%!s(<nil>)' : goType(actual);
  return unclassified(`expected a ${goType(expected)}, but received a ${received}`);
}

export function unknownDirective(directive: Json, holder: JsonObject): StatusError {
  const shown = typeof directive === 'string' ? directive : `%!s(${typedValue(directive)})`;
  return unclassified(`unknown patch type: ${shown} in map: ${goValue(holder)}`);
}

const typedValue = (value: Json): string => (value === null ? '<nil>' : `${goType(value)}=${goValue(value)}`);

export function identityOf(item: Json, mergeKey: string | undefined): Identity {
  if (!mergeKey) return item;
  if (!isObject(item)) throw wrongType({}, item);
  const identity = getOwn(item, mergeKey);
  if (identity !== undefined) return identity;
  throw unclassified(`map: ${goValue(item)} does not contain declared merge key: ${mergeKey}`);
}

/** Whether the items are objects. They must all be of one type, and there must be some. */
export function holdsObjects(original: Json[], patch: Json[]): boolean {
  const items = [...original, ...patch];
  const first = items[0];
  if (first === undefined) throw unclassified('no elements in any of the given slices');
  if (Array.isArray(first)) throw rejected();
  const type = goType(first);
  if (items.some((item) => item === null || goType(item) !== type)) {
    throw unclassified(`list element types are not identical: ${goValue([original, patch])}`);
  }
  return isObject(first);
}

/** Where each identity first occurs. */
export function positionsIn(list: Json[], mergeKey: string | undefined): Map<Identity, number> {
  const positions = new Map<Identity, number>();
  list.forEach((item, position) => {
    const identity = identityOf(item, mergeKey);
    if (!positions.has(identity)) positions.set(identity, position);
  });
  return positions;
}

/**
 * Puts the items that the patch names in the patch's order, and the others in the server's. One of the others goes
 * before a named item only if it was before it on the server.
 */
export function arrange(items: Json[], patchOrder: Json[], serverOrder: Json[], mergeKey: string | undefined): Json[] {
  const identities = items.map((item) => identityOf(item, mergeKey));
  const inPatch = positionsIn(patchOrder, mergeKey);
  const onServer = positionsIn(serverOrder, mergeKey);
  const named: { item: Json; rank: number; was: number }[] = [];
  const others: typeof named = [];
  items.forEach((item, index) => {
    const identity = identities[index] ?? null;
    const rank = inPatch.get(identity);
    const was = onServer.get(identity) ?? Number.NaN;
    if (rank !== undefined) named.push({ item, rank, was });
    // Items that neither order knows come out last, and reversed.
    else others.push({ item, rank: Number.isNaN(was) ? Number.MAX_SAFE_INTEGER - index : was, was });
  });
  named.sort((a, b) => a.rank - b.rank);
  others.sort((a, b) => a.rank - b.rank).reverse();

  const arranged: Json[] = [];
  for (const { item, was } of named) {
    for (let other = others.at(-1); other && other.was < was; other = others.at(-1)) {
      arranged.push(other.item);
      others.pop();
    }
    arranged.push(item);
  }
  return arranged.concat(others.reverse().map((other) => other.item));
}

/** The items of a patch must occur in its `$setElementOrder`, and in that order. */
export function checkOrder(patch: Json[], order: Json[], mergeKey: string | undefined): void {
  if (order.length === 0) return;
  const stray = mergeKey ? patch.find((item) => !isObject(item)) : undefined;
  if (stray !== undefined) throw wrongType({}, stray);
  let next = 0;
  const mismatch = () =>
    unclassified(
      `The order in patch list:\n${goValue(patch)}\n doesn't match $setElementOrder list:\n${goValue(order)}\n`,
    );
  for (const item of patch) {
    const directive = directiveOf(item);
    if (mergeKey && directive === 'delete') continue;
    if (next === order.length) throw mismatch();
    if (directive !== undefined) continue;
    const identity = identityOf(item, mergeKey);
    while (identityOf(order[next++] ?? null, mergeKey) !== identity) if (next === order.length) throw mismatch();
  }
}
