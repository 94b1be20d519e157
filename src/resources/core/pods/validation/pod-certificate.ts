import type { PodCertificateProjection } from '#catalog/types/core.v1.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { checkUserAnnotations, HOUR, longestLife } from '../../../certificates/pod-certificate-rules.ts';
import { checkSignerName } from '../../../certificates/signing-request-validation.ts';
import { fileInVolume } from './formats.ts';

const KEY_TYPES = ['RSA3072', 'RSA4096', 'ECDSAP256', 'ECDSAP384', 'ECDSAP521', 'ED25519'];
const PATHS = ['credentialBundlePath', 'keyPath', 'certificateChainPath'] as const;

/** `claim` is given each file that the projection would write. */
export function checkPodCertificate(
  source: PodCertificateProjection,
  check: Check,
  claim: (path: string) => void,
): void {
  const { signerName = '', userAnnotations, keyType, maxExpirationSeconds: seconds } = source;
  if (check.at('signerName').present(signerName)) checkSignerName(signerName, check.at('signerName'));
  if (userAnnotations) checkUserAnnotations(userAnnotations, check.at('userAnnotations'));
  check.at('keyType').oneOf(keyType, KEY_TYPES);
  if (seconds !== undefined) {
    const most = longestLife(signerName);
    const at = check.at('maxExpirationSeconds');
    at.holds(seconds >= HOUR, seconds, `if provided, maxExpirationSeconds must be >= ${HOUR}`);
    at.holds(seconds <= most, seconds, `if provided, maxExpirationSeconds must be <= ${most}`);
  }
  for (const field of PATHS) {
    const path = source[field];
    if (!path) continue;
    check.at(field).matches(path, fileInVolume);
    claim(path);
  }
  if (!PATHS.some((field) => source[field]))
    check.required('specify at least one of credentialBundlePath, keyPath, and certificateChainPath');
}
