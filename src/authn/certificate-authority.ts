import { createHash } from 'node:crypto';
import type { TLSSocket } from 'node:tls';
import { CredentialError } from '../contracts/tokens.ts';
import { quote } from '../machinery/errors/status-error.ts';
import type { Certificate } from '../machinery/x509/certificate.ts';
import { X509Error } from '../machinery/x509/der.ts';
import type { Name } from '../machinery/x509/name.ts';
import { Pool } from '../machinery/x509/pool.ts';
import { verifyChain } from '../machinery/x509/verify.ts';
import { peerCertificates } from '../net/tls/peer-certificates.ts';

export interface Peer {
  readonly subject: Name;
  /** SHA-256, in hexadecimal. */
  readonly fingerprint: string;
}

interface Verdict {
  readonly outcome: Peer | CredentialError | undefined;
  /** When a certificate expires or becomes valid, in milliseconds since 1970. A connection can outlive that. */
  readonly holdsUntil: number;
}

/** One bundle of CAs. TLS only proves that a client has its certificate's key: who vouches for it is decided here. */
export class CertificateAuthority {
  private roots = new Pool([]);
  private verdicts = new WeakMap<TLSSocket, Verdict>();

  /** Replaces the bundle. Open connections are judged again. */
  trust(roots: Pool): void {
    this.roots = roots;
    this.verdicts = new WeakMap();
  }

  /** `undefined` if the client sent no certificate. Throws a CredentialError if it is not one of this bundle's. */
  peerOf(socket: TLSSocket): Peer | undefined {
    let verdict = this.verdicts.get(socket);
    if (!verdict || Date.now() > verdict.holdsUntil) {
      if (socket.destroyed) throw new CredentialError('the connection has closed');
      verdict = this.judge(socket, Date.now());
      this.verdicts.set(socket, verdict);
    }
    if (verdict.outcome instanceof CredentialError) throw verdict.outcome;
    return verdict.outcome;
  }

  private judge(socket: TLSSocket, now: number): Verdict {
    const { roots } = this;
    let sent: readonly Certificate[] = [];
    try {
      sent = peerCertificates(socket);
      const [leaf, ...others] = sent;
      if (!leaf) return { outcome: undefined, holdsUntil: Infinity };
      const holdsUntil = verifyChain(leaf, others, { roots, usage: 'client', now });
      const fingerprint = createHash('sha256').update(leaf.der).digest('hex');
      return { outcome: { subject: leaf.subject, fingerprint }, holdsUntil };
    } catch (error) {
      if (!(error instanceof X509Error)) throw error;
      const starts = [...sent, ...roots.certificates].map(({ notBefore }) => notBefore).filter((time) => time > now);
      const whose = sent[0] ? ` of ${quote(sent[0].subject.commonName)}` : '';
      const outcome = new CredentialError(`verifying the certificate${whose} failed: ${error.message}`);
      return { outcome, holdsUntil: Math.min(...starts) - 1 };
    }
  }
}
