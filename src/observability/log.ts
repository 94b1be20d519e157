import { quote } from '../machinery/errors/status-error.ts';

export type LogFields = Readonly<Record<string, string | number | boolean | undefined>>;

export interface Logger {
  info(message: string, fields?: LogFields): void;
  warn(message: string, fields?: LogFields): void;
  error(message: string, fields?: LogFields): void;
}

export const silentLogger: Logger = { info() {}, warn() {}, error() {} };

/** Writes klog's text format. Every text is quoted, so that no client can forge a line. */
export function textLogger(write: (line: string) => void): Logger {
  const log =
    (severity: string) =>
    (message: string, fields: LogFields = {}): void => {
      const time = new Date().toISOString();
      const pairs = Object.entries(fields)
        .filter(([, value]) => value !== undefined)
        .map(([key, value]) => ` ${key}=${typeof value === 'string' ? quote(value) : value}`);
      const header = `${severity}${time.slice(5, 7)}${time.slice(8, 10)} ${time.slice(11, -1)}000 ${String(process.pid).padStart(7)}`;
      write(`${header} keelson:0] ${quote(message)}${pairs.join('')}\n`);
    };
  return { info: log('I'), warn: log('W'), error: log('E') };
}

/** What the log says of a fault of the server. */
export const describeFault = (error: unknown): string =>
  error instanceof Error ? (error.stack ?? error.message) : String(error);
