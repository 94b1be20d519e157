import { readFileSync } from 'node:fs';
import { StartError } from '../machinery/errors/start-error.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import type { Source } from './options.ts';

export const unusable = (source: Source, what: string, why: string): StartError =>
  new StartError(`cannot use ${what}${'path' in source ? ` in ${source.path}` : ''}: ${why}`);

/** Reads a source and makes something of it. Any failure is a StartError that names `what` and the file. */
export function readSource<T>(source: Source, what: string, parse: (text: string) => T): T {
  try {
    return parse('text' in source ? source.text : new TextDecoder().decode(readFileSync(source.path)));
  } catch (error) {
    throw unusable(source, what, messageOf(error));
  }
}
