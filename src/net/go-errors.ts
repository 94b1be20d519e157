import { messageOf } from '../machinery/errors/status-error.ts';
import { joinHostPort } from '../machinery/host-port.ts';

/** What Node's errors of a connection carry. */
type Failure = Partial<Record<'code' | 'syscall' | 'address' | 'port' | 'hostname', string>>;

/** Installers, and people who search for a message, know these failures of a call by Go's words for them. */
export function inGoWords(error: unknown): string {
  // A name with several addresses fails once for each.
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const { code, syscall, address = '', port = '', hostname } = cause as Failure;
  const dial = port ? `dial tcp ${joinHostPort(address, port)}:` : `dial unix ${address}:`;
  switch (code) {
    case 'ECONNREFUSED':
      return `${dial} connect: connection refused`;
    case 'ENOENT':
      return syscall === 'connect' ? `${dial} connect: no such file or directory` : messageOf(cause);
    case 'EHOSTUNREACH':
      return `${dial} connect: no route to host`;
    case 'ENETUNREACH':
      return `${dial} connect: network is unreachable`;
    case 'ENOTFOUND':
      return `dial tcp: lookup ${hostname}: no such host`;
    case 'ECONNRESET':
      // Node also gives this code to an orderly close that comes too early.
      return syscall ? `${syscall}: connection reset by peer` : 'EOF';
    default:
      return messageOf(cause);
  }
}
