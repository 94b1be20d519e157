import { X509Certificate } from 'node:crypto';
import type { DetailedPeerCertificate, TLSSocket } from 'node:tls';
import { CredentialError } from '../contracts/tokens.ts';
import { pemBlocks } from '../machinery/pem.ts';

export interface Peer {
  readonly commonName: string;
  readonly organizations: readonly string[];
  readonly uid: string | undefined;
  /** SHA-256, in hexadecimal. */
  readonly fingerprint: string;
  /** When the first certificate of its chain expires, in milliseconds since 1970. */
  readonly expiresAt: number;
}

const UID_ATTRIBUTE = '1.3.6.1.4.1.57683.2';
const MAX_CHAIN_LENGTH = 10;

const isIssuedBy = (certificate: X509Certificate, issuer: X509Certificate): boolean =>
  issuer.ca && certificate.checkIssued(issuer) && certificate.verify(issuer.publicKey);

/**
 * One bundle of CAs. TLS has checked a client's chain in full, but against the CAs of all authenticators together,
 * so this asks whether the chain leads to this bundle.
 */
export class CertificateAuthority {
  private roots: X509Certificate[] = [];
  private verdicts = new WeakMap<TLSSocket, Peer | CredentialError | 'no certificate'>();

  /** Replaces the bundle. Open connections are judged again. */
  trust(pem: string): void {
    this.roots = pemBlocks(pem, 'CERTIFICATE').map((block) => new X509Certificate(block));
    this.verdicts = new WeakMap();
  }

  /** `undefined` if the client sent no certificate. Throws a CredentialError if it is not one of this bundle's. */
  peerOf(socket: TLSSocket): Peer | undefined {
    let verdict = this.verdicts.get(socket);
    if (!verdict) {
      verdict = this.judge(socket);
      this.verdicts.set(socket, verdict);
    }
    if (verdict instanceof CredentialError) throw verdict;
    if (verdict === 'no certificate') return undefined;
    // A connection can outlive its certificate.
    if (Date.now() > verdict.expiresAt) throw new CredentialError('x509: certificate has expired');
    return verdict;
  }

  private judge(socket: TLSSocket): Peer | CredentialError | 'no certificate' {
    const leaf: DetailedPeerCertificate | null = socket.getPeerCertificate(true);
    if (!leaf) return new CredentialError('the connection has closed');
    if (!leaf.raw) return 'no certificate';
    if (!socket.authorized) return new CredentialError(`x509: ${socket.authorizationError}`);
    const chain = this.chainFrom(leaf);
    if (!chain) return new CredentialError('x509: certificate signed by unknown authority');
    const attribute = (name: string): string[] =>
      [(leaf.subject as unknown as Record<string, string | string[]> | undefined)?.[name] ?? []].flat();
    return {
      commonName: attribute('CN').at(-1) ?? '',
      organizations: attribute('O'),
      uid: attribute(UID_ATTRIBUTE)[0],
      fingerprint: leaf.fingerprint256.replaceAll(':', '').toLowerCase(),
      expiresAt: Math.min(...chain.map(({ validTo }) => Date.parse(validTo))),
    };
  }

  private chainFrom(leaf: DetailedPeerCertificate): X509Certificate[] | undefined {
    const chain: X509Certificate[] = [];
    for (
      let link: DetailedPeerCertificate | undefined = leaf;
      link && chain.length < MAX_CHAIN_LENGTH;
      link = link.issuerCertificate
    ) {
      const certificate = new X509Certificate(link.raw);
      const below = chain.at(-1);
      if (below && !isIssuedBy(below, certificate)) return undefined;
      chain.push(certificate);
      const root = this.roots.find((each) => each.raw.equals(certificate.raw) || isIssuedBy(certificate, each));
      if (root) return [...chain, root];
    }
    return undefined;
  }
}
