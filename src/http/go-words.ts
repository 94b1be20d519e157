import { isIP } from 'node:net';
import { messageOf } from '../machinery/errors/status-error.ts';
import { joinHostPort } from '../machinery/host-port.ts';

/** What Node's errors of dialling and of TLS carry. */
interface Failure extends Partial<Record<'code' | 'address' | 'port' | 'hostname' | 'host', string>> {
  readonly cert?: { readonly subjectaltname?: string };
}

const UNVERIFIED = 'tls: failed to verify certificate: x509:';

/** Installers, and people who search for a message, know these failures of a call by Go's words for them. */
export function inGoWords(error: unknown): string {
  // A name with several addresses fails once for each.
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const { code, address = '', port = '', hostname, host = '', cert } = cause as Failure;
  const dial = `dial tcp ${joinHostPort(address, port)}:`;
  switch (code) {
    case 'ECONNREFUSED':
      return `${dial} connect: connection refused`;
    case 'EHOSTUNREACH':
      return `${dial} connect: no route to host`;
    case 'ENETUNREACH':
      return `${dial} connect: network is unreachable`;
    case 'ENOTFOUND':
      return `dial tcp: lookup ${hostname}: no such host`;
    case 'UNABLE_TO_VERIFY_LEAF_SIGNATURE':
    case 'UNABLE_TO_GET_ISSUER_CERT_LOCALLY':
    case 'DEPTH_ZERO_SELF_SIGNED_CERT':
    case 'SELF_SIGNED_CERT_IN_CHAIN':
      return `${UNVERIFIED} certificate signed by unknown authority`;
    case 'CERT_HAS_EXPIRED':
    case 'CERT_NOT_YET_VALID':
      return `${UNVERIFIED} certificate has expired or is not yet valid`;
    case 'ERR_TLS_CERT_ALTNAME_INVALID':
      return `${UNVERIFIED} ${explainWrongHost(host, cert?.subjectaltname ?? '')}`;
    default:
      return messageOf(cause);
  }
}

function explainWrongHost(host: string, alternatives: string): string {
  const label = isIP(host) ? 'IP Address:' : 'DNS:';
  const names = alternatives.split(', ').flatMap((each) => (each.startsWith(label) ? [each.slice(label.length)] : []));
  if (names.length > 0) return `certificate is valid for ${names.join(', ')}, not ${host}`;
  return isIP(host)
    ? `cannot validate certificate for ${host} because it doesn't contain any IP SANs`
    : `certificate is not valid for any names, but wanted to match ${host}`;
}
