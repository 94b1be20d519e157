import type { StatusCause } from '#catalog/types/meta.v1.ts';
import { quote, StatusError } from '../errors/status-error.ts';
import { STEP_SIZE, type Steps } from '../steps/steps.ts';
import { compareText } from '../text-order.ts';
import { type Entry, ownerKey } from './entries.ts';
import { type FieldSet, hasSelf, LEAF, SELF } from './field-set.ts';
import { showElement, sortElements } from './path-element.ts';

/** Paths repeat their common start, so without a bound the answer could dwarf the object. All are still counted. */
const MAX_LISTED_LENGTH = 3 << 20;

/** Each entry holds only the fields that the applier would take from its owner. */
export function* conflictError(contested: readonly Entry[]): Steps<StatusError> {
  const owners = contested.map((entry) => ({ entry, key: ownerKey(entry) })).sort((a, b) => compareText(a.key, b.key));
  const causes: StatusCause[] = [];
  const lines: string[] = [];
  let count = 0;
  let listed = 0;
  for (const { entry } of owners) {
    const owner = showOwner(entry);
    lines.push(`conflicts with ${owner}:`);
    yield* forEachPath(entry.fieldsV1 ?? {}, '', (field) => {
      count++;
      if (listed > MAX_LISTED_LENGTH) return;
      listed += field.length;
      causes.push({ reason: 'FieldManagerConflict', message: `conflict with ${owner}`, field });
      lines.push(`- ${field}`);
    });
  }
  const summary =
    count === 1 ? `1 conflict: ${causes[0]?.message}: ${causes[0]?.field}` : `${count} conflicts: ${lines.join('\n')}`;
  return new StatusError(409, 'Conflict', `Apply failed with ${summary}`, { causes });
}

function showOwner({ manager = '', subresource, operation, apiVersion }: Entry): string {
  const through = subresource ? ` with subresource ${quote(subresource)}` : '';
  return `${quote(manager)}${through}${operation === 'Update' ? ` using ${apiVersion}` : ''}`;
}

/** A node's own children come before anything deeper. */
function* forEachPath(set: FieldSet, prefix: string, visit: (path: string) => void): Steps {
  yield;
  const elements = yield* sortElements(Object.keys(set).filter((element) => element !== SELF));
  for (const [index, element] of elements.entries()) {
    if (hasSelf(set[element] as FieldSet)) visit(prefix + showElement(element));
    if ((index + 1) % STEP_SIZE === 0) yield;
  }
  for (const element of elements) {
    const child = set[element] as FieldSet;
    if (child !== LEAF) yield* forEachPath(child, prefix + showElement(element), visit);
  }
}
