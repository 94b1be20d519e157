import { quote } from '../machinery/errors/status-error.ts';

export type LogFields = Readonly<Record<string, string | number | boolean | undefined>>;

/** Lines that are written as they are. Whoever makes them has escaped what came from clients. */
export interface Verbatim {
  readonly verbatim: string;
}

export interface Logger {
  /** `-v`, which an admin can change. A line of a higher level is left out by whoever would have logged it. */
  verbosity?: number;
  info(message: string | Verbatim, fields?: LogFields, level?: number): void;
  warn(message: string, fields?: LogFields): void;
  error(message: string, fields?: LogFields): void;
}

export const silentLogger: Logger = { info() {}, warn() {}, error() {} };

type Write = (line: string) => void;

export interface LogSettings {
  readonly verbosity?: number;
  /** Takes the lines that are neither warnings nor errors. */
  readonly writeInfo?: Write;
}

/** Writes klog's text format. Every text is quoted, so that no client can forge a line. */
export function textLogger(write: Write, { verbosity, writeInfo = write }: LogSettings = {}): Logger {
  const log =
    (severity: string, out: Write) =>
    (message: string | Verbatim, fields: LogFields = {}): void => {
      const time = new Date().toISOString();
      const pairs = Object.entries(fields)
        .filter(([, value]) => value !== undefined)
        .map(([key, value]) => ` ${key}=${typeof value === 'string' ? quote(value) : value}`);
      const header = `${severity}${time.slice(5, 7)}${time.slice(8, 10)} ${time.slice(11, -1)}000 ${String(process.pid).padStart(7)}`;
      out(`${header} keelson:0] ${typeof message === 'string' ? quote(message) : message.verbatim}${pairs.join('')}\n`);
    };
  return { verbosity, info: log('I', writeInfo), warn: log('W', write), error: log('E', write) };
}

/** Writes klog's JSON format, in which an error is a line without `v`, and a warning is like any other line. */
export function jsonLogger(write: Write, { verbosity, writeInfo = write }: LogSettings = {}): Logger {
  const line = (message: string | Verbatim, fields: LogFields | undefined, v: number | undefined): string =>
    `${JSON.stringify({ ts: Date.now(), msg: typeof message === 'string' ? message : message.verbatim, v, ...fields })}\n`;
  return {
    verbosity,
    info: (message, fields, level = 0) => writeInfo(line(message, fields, level)),
    warn: (message, fields) => write(line(message, fields, 0)),
    error: (message, fields) => write(line(message, fields, undefined)),
  };
}

/** What the log says of a fault of the server. */
export const describeFault = (error: unknown): string =>
  error instanceof Error ? (error.stack ?? error.message) : String(error);
