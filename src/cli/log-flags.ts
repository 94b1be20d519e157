import { type Logger, textLogger } from '../observability/log.ts';
import type { FlagValues } from './pflag.ts';

export const LOG_FLAGS = {};

export const loggerFromFlags = (_flags: FlagValues<typeof LOG_FLAGS>): Logger =>
  textLogger((line) => process.stderr.write(line));
