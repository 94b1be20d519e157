import { readdirSync, readFileSync, realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { Pool } from '../../machinery/x509/pool.ts';

/** Where the distributions of Linux keep their bundle. The first that can be read is used. */
const FILES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];

/** Most of these places do not exist on any one system. */
function ifPresent<T>(read: () => T): T[] {
  try {
    return [read()];
  } catch {
    return [];
  }
}

/** The CAs of the system, from where Go looks for them on Linux. */
export function readSystemRoots({ SSL_CERT_FILE: file, SSL_CERT_DIR: folders } = process.env): Pool {
  // These two keep theirs in a store that Node 20 cannot read, so Node's own list stands in.
  if (!file && !folders && ['darwin', 'win32'].includes(process.platform)) return Pool.of(rootCertificates.join('\n'));
  const textOf = (path: string): string[] => ifPresent(() => readFileSync(path, 'latin1'));
  const bundle = (file ? [file] : FILES).find((path) => textOf(path).length > 0);
  const inFolders = (folders ? folders.split(delimiter) : FOLDERS).flatMap((folder) =>
    ifPresent(() => readdirSync(folder).map((name) => join(folder, name))).flat(),
  );
  // A folder has several links to each file.
  const paths = [...(bundle ? [bundle] : []), ...inFolders].flatMap((path) =>
    ifPresent(() => realpathSync.native(path)),
  );
  return Pool.of([...new Set(paths)].flatMap(textOf).join('\n'));
}
