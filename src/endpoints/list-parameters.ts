import { StatusError } from '../machinery/errors/status-error.ts';
import { type FieldRequirement, parseFieldSelector } from '../machinery/selectors/fields.ts';
import type { LabelRequirement } from '../machinery/selectors/labels.ts';
import { parseLabelSelector } from '../machinery/selectors/parse-labels.ts';
import type { Features } from '../releases/features.ts';
import { parseInteger } from './query.ts';

/** The parts of a list's query that can be malformed. Authorization and the handler both read this. */
export interface ListParameters {
  readonly timeoutSeconds: number;
  readonly limit: number;
  readonly labels: readonly LabelRequirement[] | undefined;
  readonly fields: readonly FieldRequirement[] | undefined;
  /** Why the first of them could not be read. The client hears it only once it is authorized. */
  readonly problem: StatusError | undefined;
}

export function listParametersOf(query: URLSearchParams, features?: Features): ListParameters {
  let problem: StatusError | undefined;
  function read<T>(name: string, parse: (text: string) => T): T | undefined {
    const text = query.get(name);
    try {
      return text === null ? undefined : parse(text);
    } catch (error) {
      if (!(error instanceof StatusError)) throw error;
      problem ??= error;
      return undefined;
    }
  }
  const timeoutSeconds = Number(read('timeoutSeconds', parseInteger) ?? 0);
  const limit = Number(read('limit', parseInteger) ?? 0);
  const labels = read('labelSelector', (text) => parseLabelSelector(text, features?.has('SelectorEmptyValues')));
  const fields = read('fieldSelector', parseFieldSelector);
  return { timeoutSeconds, limit, labels, fields, problem };
}
