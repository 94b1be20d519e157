import { badRequest } from '../errors/status-error.ts';
import { checkCount, checkLength } from './limits.ts';

export interface FieldRequirement {
  readonly field: string;
  readonly value: string;
  readonly negated: boolean;
}

/** Splits at the commas that no backslash precedes. */
function splitTerms(text: string): string[] {
  const terms: string[] = [];
  let start = 0;
  for (let at = 0; at < text.length; at++) {
    if (text[at] === '\\') at++;
    else if (text[at] === ',') {
      terms.push(text.slice(start, at));
      start = at + 1;
    }
  }
  return [...terms, text.slice(start)];
}

const unescaped = (value: string): string =>
  value.replace(/\\.?|=/gsu, (sequence) => {
    if (sequence === '=') throw badRequest('invalid field selector: unescaped character in value: 61');
    if (!/^\\[\\,=]$/.test(sequence)) throw badRequest(`invalid field selector: invalid escape sequence: ${sequence}`);
    return sequence.slice(1);
  });

/** Parses the `fieldSelector` parameter. Throws a 400. */
export function parseFieldSelector(text: string): FieldRequirement[] {
  if (text === '') return [];
  checkLength(text);
  const terms = splitTerms(text).filter((term) => term !== '');
  checkCount(terms);
  return terms
    .sort()
    .map((term) => {
      const operator = /!=|==?/.exec(term);
      if (!operator) throw badRequest(`invalid selector: '${text}'; can't understand '${term}'`);
      const value = unescaped(term.slice(operator.index + operator[0].length));
      return { field: term.slice(0, operator.index), value, negated: operator[0] === '!=' };
    })
    .filter(({ field, value }) => field !== '' || value !== '');
}

/** The one name that the requirements leave possible, if they name any. */
export const exactName = (fields: readonly FieldRequirement[]): string | undefined =>
  fields.find(({ field, negated }) => field === 'metadata.name' && !negated)?.value;
