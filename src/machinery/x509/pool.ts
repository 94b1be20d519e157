import { certificateBlocks } from '../pem.ts';
import { type Certificate, parseCertificate } from './certificate.ts';
import { X509Error } from './der.ts';

/** Certificates that may have signed others, found by their subjects. */
export class Pool {
  private readonly bySubject = new Map<string, Certificate[]>();
  private readonly encodings = new Set<string>();

  constructor(readonly certificates: readonly Certificate[]) {
    for (const certificate of certificates) {
      if (this.has(certificate)) continue;
      this.encodings.add(certificate.der.toString('latin1'));
      const namesakes = this.bySubject.get(certificate.subject.id) ?? [];
      namesakes.push(certificate);
      this.bySubject.set(certificate.subject.id, namesakes);
    }
  }

  /** Those of a bundle that can be read. */
  static of(pem: string): Pool {
    const readable = (der: Buffer): Certificate[] => {
      try {
        return [parseCertificate(der)];
      } catch (error) {
        if (error instanceof X509Error) return [];
        throw error;
      }
    };
    return new Pool(certificateBlocks(pem).flatMap(readable));
  }

  has({ der }: Certificate): boolean {
    return this.encodings.has(der.toString('latin1'));
  }

  /** All with the issuer's name. Key identifiers only say which to try first. */
  issuersOf({ issuer, authorityKeyId = '' }: Certificate): Certificate[] {
    const rank = ({ subjectKeyId = '' }: Certificate): number =>
      subjectKeyId === authorityKeyId ? 0 : subjectKeyId && authorityKeyId ? 2 : 1;
    return this.bySubject.get(issuer.id)?.toSorted((left, right) => rank(left) - rank(right)) ?? [];
  }
}
