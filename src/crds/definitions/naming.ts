import type { CustomResourceDefinitionNames } from '#catalog/types/apiextensions.v1.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { type Check, joinMessages } from '../../machinery/validation/check.ts';
import { dns1035Label, type Format } from '../../machinery/validation/formats.ts';
import { kindProblem } from '../schema/check-structure.ts';
import type { Finding } from './conditions.ts';
import type { GroupNames } from './group-names.ts';

type Names = CustomResourceDefinitionNames;

/** Gives a definition each name that it asks for and that is free in its group. A name that it holds, it keeps in that role. */
export function acceptNames(
  asked: Names,
  held: Names,
  { resources, kinds }: GroupNames,
): { accepted: Names; finding: Finding } {
  const accepted = { ...held, categories: asked.categories };
  let finding: Finding = {
    type: 'NamesAccepted',
    status: 'True',
    reason: 'NoConflicts',
    message: 'no conflicts found',
  };

  function claim<Field extends keyof Names>(
    field: Field,
    taken: ReadonlyMap<string | undefined, number>,
    reason: string,
  ): void {
    const own = new Set([held[field]].flat());
    const conflicts = [asked[field] ?? []].flat().filter((name) => !own.has(name) && taken.has(name));
    if (conflicts.length === 0) Object.assign(accepted, { [field]: asked[field] });
    else
      finding = {
        ...finding,
        status: 'False',
        reason,
        message: joinMessages(conflicts.map((name) => `${quote(name)} is already in use`)),
      };
  }
  claim('plural', resources, 'PluralConflict');
  claim('singular', resources, 'SingularConflict');
  claim('shortNames', resources, 'ShortNamesConflict');
  claim('kind', kinds, 'KindConflict');
  claim('listKind', kinds, 'ListKindConflict');
  return { accepted, finding };
}

/** Gives all of a format's problems as one. */
export const joined =
  (format: Format): Format =>
  (text) =>
    format(text).length > 0 ? [format(text).join(',')] : [];

export function checkNames({ plural, singular, kind, listKind, shortNames, categories }: Names, check: Check): void {
  const label = joined(dns1035Label);
  for (const [field, name] of Object.entries({ plural, singular })) if (name) check.at(field).matches(name, label);
  for (const [field, name] of Object.entries({ kind, listKind }))
    if (name && kindProblem(name)) check.at(field).invalid(name, kindProblem(name) ?? '');
  check.at('shortNames').each(shortNames, (name, at) => at.matches(name, label));
  if (kind && kind === listKind) check.at('listKind').invalid(listKind, 'kind and listKind may not be the same');
  check.at('categories').each(categories, (name, at) => at.matches(name, label));
}
