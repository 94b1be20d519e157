// The `spec.request` of a CertificateSigningRequest. Validation and admission both read it here, as a signer will.
import { messageOf } from '../machinery/errors/status-error.ts';
import { readPem } from '../machinery/pem.ts';
import { type CertificateRequest, parseRequest } from '../machinery/x509/request.ts';
import { checkSignature } from '../machinery/x509/signature.ts';

/** Releases of Go disagree on which block is the first if a BEGIN stands in a header or an END line. */
const isAmbiguous = (line: string): boolean =>
  line.includes('-----BEGIN ') && (line.includes(':') || line.startsWith('-----END '));

/** Throws if `base64` holds no request. */
export function parseCertificateRequest(base64: string | null): CertificateRequest {
  const pem = Buffer.from(base64 ?? '', 'base64').toString('latin1');
  const [block] = readPem(pem);
  if (block?.type !== 'CERTIFICATE REQUEST') throw new Error('PEM block type must be CERTIFICATE REQUEST');
  if (pem.split('\n').some(isAmbiguous)) throw new Error('PEM block must not begin within a line of another');
  return parseRequest(block.bytes);
}

/** Why `base64` is not a request that the key within it has signed. */
export function certificateRequestProblem(base64: string | null): string | undefined {
  try {
    const request = parseCertificateRequest(base64);
    checkSignature(request, request.key, true);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
