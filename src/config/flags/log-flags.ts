import { boundedOutput } from '../../observability/bounded-output.ts';
import { jsonLogger, type Logger, textLogger } from '../../observability/log.ts';
import { boolean, choice, duration, type FlagValues, integer, noEffect, text } from './pflag.ts';

const UNBUFFERED = 'each line is written at once';

export const LOG_FLAGS = {
  'tracing-config-file': text(
    'A TracingConfiguration: the OpenTelemetry collector, and the share of requests to trace.',
  ),
  v: { ...integer(0, 2 ** 31 - 1)('How much to log. From 3, one line for each request.', '0'), shorthand: 'v' },
  vmodule: noEffect(text, 'its patterns name Go source files'),
  'logging-format': choice('text', 'json')('The format of the log: text or json.', 'text'),
  'log-text-split-stream': boolean('In text, send all but warnings and errors to standard output.', 'false'),
  'log-json-split-stream': boolean('In JSON, send all but warnings and errors to standard output.', 'false'),
  'log-flush-frequency': noEffect(duration, UNBUFFERED),
  'log-text-info-buffer-size': noEffect(text, UNBUFFERED),
  'log-json-info-buffer-size': noEffect(text, UNBUFFERED),
};

export function loggerFromFlags(flags: FlagValues<typeof LOG_FLAGS>): Logger {
  const isJson = flags['logging-format'] === 'json';
  const isSplit = isJson ? flags['log-json-split-stream'] : flags['log-text-split-stream'];
  const warn = (dropped: number): void => log.warn('Lines of the log were dropped while nobody read them', { dropped });
  const log: Logger = (isJson ? jsonLogger : textLogger)(boundedOutput(process.stderr, warn), {
    verbosity: flags.v,
    writeInfo: isSplit ? boundedOutput(process.stdout, warn) : undefined,
  });
  return log;
}
