// What the server shows to clients, and whose certificates it accepts from them.
import { X509Certificate } from 'node:crypto';
import { CertificateAuthority } from '../authn/certificate-authority.ts';
import type { ServingTls } from '../net/listener.ts';
import { pemOf, readAuthorities, readKeyPair } from './credentials.ts';
import type { Options } from './options.ts';
import type { Source } from './read-source.ts';
import type { Reloader } from './reloader.ts';

export interface ClientAuthorities {
  readonly clients: CertificateAuthority;
  readonly frontProxies: CertificateAuthority;
}

export const emptyAuthorities = (): ClientAuthorities => ({
  clients: new CertificateAuthority(),
  frontProxies: new CertificateAuthority(),
});

/** In Go's order. Node prefers AES-256, with which a long list costs more. */
export const TLS13_SUITES = ['TLS_AES_128_GCM_SHA256', 'TLS_AES_256_GCM_SHA384', 'TLS_CHACHA20_POLY1305_SHA256'];

/** Go's suites for TLS 1.2. Node's own include some without forward secrecy. */
const TLS12_SUITES = [
  'AES128-GCM-SHA256',
  'AES256-GCM-SHA384',
  'CHACHA20-POLY1305',
  'AES128-SHA',
  'AES256-SHA',
].flatMap((cipher) => [`ECDHE-ECDSA-${cipher}`, `ECDHE-RSA-${cipher}`]);

const DEFAULT_CIPHERS = [...TLS13_SUITES, ...TLS12_SUITES].join(':');

function namesIn(pem: string): string[] {
  const { subject = '', subjectAltName = '' } = new X509Certificate(pem);
  return [...subject.matchAll(/^CN=(.+)$/gm), ...subjectAltName.matchAll(/(?:^|, )DNS:([^,]+)/g)].map(
    ([, name = '']) => name,
  );
}

/** Fills `authorities` and calls `apply`, now and whenever a file changes. Each file is reloaded apart from the others. */
export function keepServingTls(
  { serving, authentication }: Options,
  authorities: ClientAuthorities,
  reloader: Reloader,
  apply: (tls: ServingTls) => void,
): void {
  const { minVersion, ciphers = DEFAULT_CIPHERS, curves } = serving;
  let tls: ServingTls = { certificate: '', key: '', clientAuthorities: [], named: [], minVersion, ciphers, curves };
  let isComplete = false;
  function update(change: Partial<ServingTls>): void {
    if (isComplete) apply({ ...tls, ...change });
    tls = { ...tls, ...change };
  }

  reloader.keep('the serving certificate', [serving.certificate, serving.key], () =>
    update(readKeyPair(serving, 'serving')),
  );

  const named = serving.named ?? [];
  // Names that the operator gave win over those that a certificate has.
  const ordered = [...named.filter(({ names }) => names.length > 0), ...named.filter(({ names }) => !names.length)];
  for (const [index, sources] of ordered.entries()) {
    reloader.keep('an SNI certificate', [sources.certificate, sources.key], () => {
      const pair = readKeyPair(sources, 'SNI');
      const names = sources.names.length > 0 ? sources.names : namesIn(pair.certificate);
      update({ named: tls.named.toSpliced(index, 1, { ...pair, names }) });
    });
  }

  const bundles = new Map<CertificateAuthority, string>();
  function keepAuthority(authority: CertificateAuthority, what: string, source: Source | undefined): void {
    if (!source) return;
    reloader.keep(what, [source], () => {
      const roots = readAuthorities(source, what);
      update({ clientAuthorities: [...bundles.set(authority, pemOf(roots)).values()] });
      authority.trust(roots);
    });
  }
  keepAuthority(authorities.frontProxies, "the front proxy's CA", authentication.frontProxy?.ca);
  keepAuthority(authorities.clients, 'the client CA', authentication.clientCa);

  isComplete = true;
  apply(tls);
}
