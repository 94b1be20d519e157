// Where a webhook is, as admission, conversion and audit configurations all say it.
import { cut, parseUrl } from '../cel/library/url-syntax.ts';
import { messageOf, quote } from '../machinery/errors/status-error.ts';
import { certificateBlocks, readPem } from '../machinery/pem.ts';
import type { Check } from '../machinery/validation/check.ts';
import { dnsSubdomain } from '../machinery/validation/formats.ts';
import { parseCertificate } from '../machinery/x509/certificate.ts';
import { Pool } from '../machinery/x509/pool.ts';

export interface ServiceReference {
  readonly namespace: string;
  readonly name: string;
  readonly path?: string;
  readonly port?: number;
}

export interface ClientConfig {
  readonly url?: string;
  readonly service?: ServiceReference;
  /** PEM, in base64. */
  readonly caBundle?: string;
}

const FORM = '; desired format: https://host[/path]';

export function checkClientConfig({ url, service }: ClientConfig, check: Check): void {
  if ((url === undefined) === (service === undefined)) check.required('exactly one of url or service is required');
  else if (service) checkService(service, check.at('service'));
  else checkUrl(url ?? '', check.at('url'));
}

function checkUrl(url: string, check: Check): void {
  const [withoutFragment, fragment] = cut(url, '#');
  const isRelative = !/^(?:[a-zA-Z][a-zA-Z\d+.-]*)?:/.test(url);
  const parts =
    isRelative && /^[^/?#:]*:/.test(url)
      ? `parse ${quote(withoutFragment)}: first path segment in URL cannot contain colon`
      : parseUrl(isRelative && !url.startsWith('/') ? `/${withoutFragment}` : withoutFragment);
  if (typeof parts === 'string') {
    check.required(`url must be a valid URL: ${parts}${FORM}`);
    return;
  }
  const user = /^[^/]*\/\/([^/?]*)@/.exec(withoutFragment)?.[1];
  check.holds(parts.scheme === 'https', parts.scheme, `'https' is the only allowed URL scheme${FORM}`);
  check.holds(parts.host !== '', '', `host must be specified${FORM}`);
  check.holds(user === undefined, user, 'user information is not permitted in the URL');
  check.holds(fragment === '', fragment, 'fragments are not permitted in the URL');
  check.holds(parts.query === '', parts.query, 'query parameters are not permitted in the URL');
}

function checkService({ namespace, name, path, port = 0 }: ServiceReference, check: Check): void {
  // kube-apiserver reports each of these two under the other's name.
  check.at('name').present(namespace);
  check.at('namespace').present(name);
  check.at('port').holds(port >= 1 && port <= 65535, port, 'port is not valid: must be between 1 and 65535, inclusive');
  if (!path || path === '/') return;
  const at = check.at('path');
  at.holds(path.startsWith('/'), path, "must start with a '/'");
  for (const [index, segment] of path.slice(1).replace(/\/$/, '').split('/').entries()) {
    if (segment === '') at.invalid(path, `segment[${index}] may not be empty`);
    else for (const problem of dnsSubdomain(segment)) at.invalid(path, `segment[${index}]: ${problem}`);
  }
}

/** Why a bundle that is given holds no certificate. */
export function caBundleProblem(caBundle: string | undefined): string | undefined {
  if (!caBundle) return undefined;
  const pem = Buffer.from(caBundle, 'base64').toString();
  if (Pool.of(pem).certificates.length > 0) return undefined;
  let why = readPem(pem).length > 0 ? 'no valid certificate authority data seen' : 'unable to parse bytes as PEM block';
  try {
    for (const der of certificateBlocks(pem)) parseCertificate(der);
  } catch (error) {
    why = `failed to parse certificate: ${messageOf(error)}`;
  }
  return `unable to load root certificates: ${why}`;
}
