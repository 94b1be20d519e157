// Import this on demand: its parser is slow to load.
import { parseCertificateRequest } from './certificate-request.ts';

/** Whom the `spec.request` of a CertificateSigningRequest asks a certificate for. Throws if it holds no request. */
export function requestedSubject(text: string | null): { commonName: string; organizations: string[] } {
  const { subjectName } = parseCertificateRequest(text);
  // Of several common names a signer, written in Go, takes the last.
  return { commonName: subjectName.getField('CN').at(-1) ?? '', organizations: subjectName.getField('O') };
}
