import { readFileSync } from 'node:fs';
import { StartError } from '../machinery/errors/start-error.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import { yamlText } from '../machinery/yaml/text.ts';
import type { Logger } from '../observability/log.ts';

export const unusable = (source: Source, what: string, why: string): StartError =>
  new StartError(`cannot use ${what}${'path' in source ? ` in ${source.path}` : ''}: ${why}`);

const readerOf =
  (decode: (bytes: Uint8Array) => string) =>
  <T>(source: Source, what: string, parse: (text: string) => T): T => {
    try {
      return parse('text' in source ? source.text : decode(readFileSync(source.path)));
    } catch (error) {
      throw unusable(source, what, messageOf(error));
    }
  };

/** Reads a source and makes something of it. Any failure is a StartError that names `what` and the file. */
export const readSource = readerOf((bytes) => new TextDecoder().decode(bytes));

/** The same for YAML, which can also be in UTF-16. */
export const readYamlSource = readerOf(yamlText);

/** Gets what kube-apiserver passes over in a file, such as an unknown field. */
export type Warn = (problem: string) => void;

export const warnOf =
  (log: Logger, what: string): Warn =>
  (problem) =>
    log.warn(`A problem in ${what}`, { err: problem });

/** Text in a file, or given as it is. */
export type Source = { readonly path: string } | { readonly text: string };
